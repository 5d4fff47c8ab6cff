// The shape of a study's YAML. gricol.schema.json is made from it, with the descriptions that editors show.
import { z } from 'zod';
import { NAME, NAME_RULE } from '../../../runtime/workflows/values.js';
import { REQUIREMENT } from '../requirement.js';

const name = z.string().regex(NAME, NAME_RULE);
const names = z.array(name);
const text = z.string().min(1, 'Give some text.');
const value = z.union([z.number(), z.string(), z.boolean()]);
const amount = z.union([z.number(), z.string().regex(/\$\{/, 'Give a number, or ${name}.')]);
const expression = z.string().min(1, 'Give an expression.');
const oneOrMore = <Item extends z.ZodType>(item: Item) =>
  z.union([item, z.array(item).min(1, 'List at least one.')]);
const byName = <Item extends z.ZodType>(item: Item) => z.record(name, item);
const runFile = z
  .string()
  .regex(
    /^(?!\.run\.json$)(?!(?:.*\/)?\.\.?(?:\/|$))[^/\\\0]+(?:\/[^/\\\0]+)*$/,
    "Give a path inside the run's folder, without . or .. in it.",
  );

const range = z.strictObject({
  from: amount.describe('The first value.'),
  to: amount.describe('The last value, which is included.'),
  step: amount.optional().describe('The distance between values. The default is 1.'),
  count: amount.optional().describe('So many values, evenly spread.'),
  random: amount.optional().describe('So many random values.'),
  seed: amount.optional().describe('The same seed gives the same random values.'),
  scale: z.enum(['linear', 'log']).optional().describe('How "count" or "random" spreads the values.'),
  whole: z.boolean().optional().describe('Whole numbers only.'),
});

const sources = byName(z.union([value, z.array(value).min(1, 'List at least one value.'), range])).meta({
  id: 'parameters',
});

const table = z.strictObject({
  file: text.describe('A CSV, TSV or xlsx file with a header, and a row for each point.'),
  from: oneOrMore(name)
    .optional()
    .describe('The block whose run has made the file. In a list, the first that has one.'),
  sheet: text.optional().describe("A workbook's sheet. The default is the first."),
  columns: byName(z.enum(['number', 'text', 'boolean']))
    .optional()
    .describe('The columns to read, and their types.'),
  decimal: z.enum(['.', ',']).optional().describe('The decimal mark.'),
});

const selection = z.strictObject({
  from: oneOrMore(name).optional().describe('Blocks of this study, whose runs led to this point.'),
  stored: name.optional().describe('A block that another study or a program has recorded in the database.'),
  same: names.optional().describe('Only runs that agree with this point in these values.'),
  where: expression.optional().describe('Only runs for which this holds.'),
  value: expression.optional().describe("Takes one run's parameter or result."),
  file: runFile.optional().describe("Takes one run's file."),
  files: runFile.optional().describe('Takes this file of every run, as NAME/RUN/FILE.'),
  table: z
    .array(text)
    .min(1, 'List the columns.')
    .optional()
    .describe('Takes these values of every run, as CSV, or JSON if the name ends in .json.'),
});

const resultSource = z.strictObject({
  file: runFile.optional().describe('Where the result is. The default is what the program printed.'),
  pattern: text
    .optional()
    .describe('A regular expression whose last match gives it. Without one, the text is JSON.'),
  type: z.enum(['number', 'text']).optional().describe('By default, what looks like a number is one.'),
});

export const results = z.union([names, byName(resultSource)]);

const exported = z
  .string()
  .regex(/^.+#[A-Za-z_$][\w$]*$/, 'Write it as FILE#NAME, such as ./analysis.ts#mean.');

const resources = z.strictObject({
  cores: amount.optional().describe('The cores of one run, which its command can name as ${cores}.'),
  memory: text.optional().describe('The memory of one run, such as 16GB.'),
  time: z
    .union([z.number(), text])
    .optional()
    .describe('An estimate, such as 20min. Longer runs start first.'),
  licences: z
    .union([names, byName(amount)])
    .optional()
    .describe('The licences that one run holds.'),
});

const computation = z
  .strictObject({
    command: z
      .array(value)
      .min(1, 'Name the program.')
      .optional()
      .describe('A program and its arguments. No shell reads them.'),
    function: exported.optional().describe('An exported TypeScript function, as FILE#NAME.'),
    program: exported
      .optional()
      .describe("The main function of an annotated program, whose tasks go to the study's workers."),
    component: text.optional().describe('A .component.yaml file, which wraps a program or a workflow.'),
    with: byName(value).optional().describe("The values of the component's parameters."),
    conda: text.optional().describe('A conda environment to run in: its name, its folder, or a YAML file.'),
    container: text.optional().describe('A container image to run in.'),
    values: z.array(text).optional().describe('The values that the function is given. The default is all.'),
    stdin: runFile.optional().describe("A file of the run's folder, for the program to read."),
    stdout: runFile.optional().describe("A file of the run's folder, for what the program prints."),
    env: z
      .record(z.string().regex(/^\w+$/, NAME_RULE), value)
      .optional()
      .describe('More environment variables.'),
    inputs: z
      .union([z.array(text), z.record(runFile, text)])
      .optional()
      .describe("Files or folders to copy into the run's folder."),
    depends: z.array(text).optional().describe('Files or folders whose change makes the runs stale.'),
    outputs: z.array(runFile).optional().describe('Files that a run must leave.'),
    results: results.optional().describe('The values that a run gives.'),
    timeout: z
      .number()
      .positive('Give a number of seconds above 0.')
      .max(2_000_000)
      .optional()
      .describe('Seconds after which the program is stopped.'),
    retries: z.int().min(0).max(100).optional().describe('How often a failed run is tried again.'),
    limit: z.int().min(1).max(1024).optional().describe('The most runs of this block at once.'),
    requires: z
      .string()
      .regex(
        REQUIREMENT,
        "Give conditions on the host, such as host.memoryGb >= 8 && host.tags.includes('gpu').",
      )
      .optional()
      .describe('Conditions on the host that makes the runs, in a cluster.'),
    resources: resources.optional().describe('What one run holds while it runs.'),
  })
  .meta({ id: 'computation' });

const way = z.string().regex(/^\w+(\.\w+)?$/, 'Name a block, or one of its ways as BLOCK.WAY.');

const connection = z
  .union([
    way.describe('A pipe: each point goes on as soon as its run has ended.'),
    z.strictObject({
      barrier: way.describe('All runs of this block end first.'),
      group: names
        .optional()
        .describe('Makes one point of all that share these values. With [], one in all.'),
      lowest: expression
        .optional()
        .describe('Lets only the point with the lowest value of this go on, in each group.'),
      highest: expression
        .optional()
        .describe('Lets only the point with the highest value of this go on, in each group.'),
      keep: z.int().min(1).optional().describe('How many of the lowest or highest go on.'),
    }),
  ])
  .meta({ id: 'connection' });

const message = z.strictObject({
  from: way.describe('The block that sends it, on any branch. It ends before this one starts.'),
  value: expression.optional().describe("Of the sender's point. The default is the message's name."),
  lowest: expression.optional().describe('Of several points, takes the one with the lowest value of this.'),
  highest: expression.optional().describe('Of several points, takes the one with the highest value of this.'),
  default: value.optional().describe('The value if the sender has no such point.'),
});

const cycle = z.strictObject({
  rounds: amount.describe('The most rounds.'),
  counter: name.optional().describe('The parameter that counts rounds from 1. The default is "round".'),
  start: byName(value).optional().describe("The cycle's parameters in the first round."),
  get blocks() {
    return blocks.describe('What each round does.');
  },
  repeat: connection.optional().describe('Where a round ends. The default is its last block.'),
  until: expression
    .optional()
    .describe('A point for which this holds at the end of a round leaves the cycle.'),
  next: byName(value).optional().describe("The cycle's parameters in the next round."),
});

const block = z
  .strictObject({
    description: z.string().optional(),
    after: oneOrMore(connection).optional().describe('Where its points come from.'),
    receive: byName(z.union([way, message]))
      .optional()
      .describe('Messages: values from other branches.'),
    table: z.union([text, table]).optional().describe('Parameterisation: points from a table.'),
    zip: oneOrMore(sources).optional().describe('Parameterisation: lists that vary together.'),
    parameters: sources.optional().describe('Parameterisation: every combination of these.'),
    where: expression.optional().describe('Parameterisation: only the combinations for which this holds.'),
    select: z
      .record(runFile, selection)
      .optional()
      .describe('Selection: values and files from earlier runs.'),
    replace: z
      .record(runFile, z.union([text, z.strictObject({ select: runFile })]))
      .optional()
      .describe('Replacement: input files, each made from a skeleton.'),
    compute: oneOrMore(computation)
      .optional()
      .describe('Computation: what each run does, in one module or a list. It makes this a solver block.'),
    if: expression.optional().describe('A condition. Its ways are NAME and NAME.else.'),
    signal: z
      .strictObject({
        stop: oneOrMore(name).optional().describe('Ends the sweep, or the cycle, that the point came from.'),
        cancel: oneOrMore(name).optional().describe('These solver blocks make no more runs.'),
      })
      .optional()
      .describe('Sent by each point for which the condition holds.'),
    fork: z
      .union([names.min(1, 'Name its ways.'), byName(z.union([expression, z.literal(true)]))])
      .optional()
      .describe('A fork: the names of its ways, or the test of each.'),
    merge: z
      .enum(['any', 'all'])
      .optional()
      .describe('A merge: "any" passes on every point, and "all" joins points with the same parameters.'),
    get cycle() {
      return cycle.optional().describe('A cycle.');
    },
  })
  .meta({ id: 'block' });

const blocks: z.ZodType<Record<string, BlockText>> = byName(block).meta({ id: 'blocks' });

export const study = z
  .strictObject({
    $schema: z.string().optional(),
    description: z.string().optional(),
    output: text.optional().describe('The folder of results. The default is NAME.results, beside the study.'),
    constants: byName(value)
      .optional()
      .describe('Values for every block. name=value on the command line sets them.'),
    licences: byName(amount).optional().describe('How many there are of each licence that runs hold.'),
    blocks,
  })
  .meta({ title: 'GriCoL study' });

export type StudyText = z.infer<typeof study>;
export type ConnectionText = z.infer<typeof connection>;
export type ComputationText = z.infer<typeof computation>;
export type BlockText = Omit<z.infer<typeof block>, 'cycle'> & { cycle?: CycleText };
type CycleText = Omit<z.infer<typeof cycle>, 'blocks'> & { blocks: Record<string, BlockText> };

export function jsonSchema(): z.core.JSONSchema.JSONSchema {
  return z.toJSONSchema(study, { target: 'draft-7' });
}
