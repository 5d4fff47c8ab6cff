import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import type { SourceRange } from '../annotations/types.js';
import type { BuildInputs } from '../build/inputs.js';
import { hasErrors } from '../diagnostics/catalogue.js';
import { Failure } from '../diagnostics/failure.js';
import { displayPath } from '../diagnostics/format.js';
import type { Compilation, Diagnostic } from '../types.js';
import { ts } from '../typescript.js';
import type { GeneratedSource } from './code.js';
import type { DrawingLevel, WorkflowDrawing } from './drawing.js';
import { frontEndFor } from './index.js';
import type { FrontEnd, Problem, WorkflowDescription, WorkflowSource } from './types.js';

const MOST_BYTES = 1024 * 1024;

/** A workflow file, read by its front end. */
export class WorkflowFile implements WorkflowSource {
  readonly text: string;
  readonly diagnostics: Diagnostic[] = [];
  /** The name under which the generated module is compiled. No such file is written. */
  readonly moduleName: string;
  readonly lines: ts.SourceFile;
  private readonly model: unknown;
  private code: GeneratedSource | undefined;

  /** Undefined unless the entry is a file in a workflow language. */
  static open(entry: string, inputs: BuildInputs): WorkflowFile | undefined {
    const file = path.resolve(entry);
    const frontEnd = frontEndFor(file);
    return frontEnd && inputs.isFile(file)
      ? new WorkflowFile(inputs.realPath(file), frontEnd, inputs)
      : undefined;
  }

  private constructor(
    readonly file: string,
    readonly frontEnd: FrontEnd,
    private readonly inputs: BuildInputs,
  ) {
    if (statSync(file).size > MOST_BYTES) {
      throw new Failure(
        `${displayPath(file)} is larger than 1 MB, the limit for a workflow.`,
        'Write repeated steps as a loop or a sweep.',
      );
    }
    const bytes = this.readFile(file);
    if (!bytes) throw new Failure(`Cannot read ${displayPath(file)}.`, 'Check its permissions.');
    try {
      this.text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    } catch {
      throw new Failure(`${displayPath(file)} is not UTF-8 text.`, 'Save it with the encoding UTF-8.');
    }
    this.moduleName = `${file.replaceAll(path.sep, '/')}.mts`;
    // Diagnostics need only its text and its lines, so it is not parsed as TypeScript.
    const empty = ts.createSourceFile(file, '', ts.ScriptTarget.Latest);
    this.lines = Object.assign(empty, { text: this.text, end: this.text.length });
    this.model = frontEnd.read(this);
  }

  error(problem: Problem): void {
    this.report('error', problem);
  }

  warn(problem: Problem): void {
    this.report('warning', problem);
  }

  lineOf(offset: number): number {
    return this.lines.getLineAndCharacterOfPosition(offset).line + 1;
  }

  readFile(name: string): Buffer | undefined {
    const file = path.resolve(path.dirname(this.file), name);
    this.inputs.willRead(file);
    try {
      return readFileSync(file);
    } catch {
      return undefined;
    }
  }

  /** The annotated TypeScript, which is empty if the workflow has errors. */
  generate(home: string): string {
    if (!hasErrors(this.diagnostics)) this.code = this.frontEnd.generate(this.model, this, home);
    return this.code?.toString() ?? '';
  }

  draw(level?: DrawingLevel): WorkflowDrawing | undefined {
    return hasErrors(this.diagnostics) ? undefined : this.frontEnd.draw(this.model, level);
  }

  describe(): WorkflowDescription {
    return this.frontEnd.describe(this.model);
  }

  /** The part of the workflow that a place in the generated module comes from, if any. */
  readonly trace = (place: SourceRange): SourceRange | undefined => {
    if (place.file.fileName !== this.moduleName) return place;
    const origin = this.code?.originOf(place.file.getLineAndCharacterOfPosition(place.start).line);
    return origin && { file: this.lines, start: origin.start, end: origin.end };
  };

  /** Makes what the compiler says of the generated module point at the workflow. */
  explain(compilation: Compilation): Compilation {
    const { trace } = this;
    const diagnostics = compilation.diagnostics.map((each) => ({
      ...each,
      place: trace(each.place) ?? each.place,
    }));
    const steps = compilation.findings.length > 0 ? this.describe().steps : [];
    const findings = compilation.findings.flatMap((finding) => {
      const place = trace(finding.place);
      const tasks = steps.flatMap(({ name, span }) => (span.start === place?.start ? name : []));
      if (!place || tasks.length === 0) return [];
      const { obstacle } = finding;
      return {
        ...finding,
        place,
        tasks,
        // What the generated code leaves open is the workflow's own affair.
        doubt: undefined,
        obstacle: obstacle && { ...obstacle, place: trace(obstacle.place) ?? place },
      };
    });
    return { ...compilation, diagnostics: [...this.diagnostics, ...diagnostics], findings };
  }

  private report(severity: Diagnostic['severity'], { span, ...problem }: Problem): void {
    const place = { file: this.lines, start: span.start, end: span.end };
    this.diagnostics.push({ severity, ...problem, place });
  }
}
