# yaml-language-server: $schema=../../../gricol.schema.json
#
#   superscalar run samples/workflows/binding/binding.gricol.yaml
#   superscalar results samples/workflows/binding/binding.gricol.yaml --block analyse --sort mean
description: Which enzyme variant holds which substrate best, and at what temperature does it let go?
output: out

constants:
  steps: 20000
  rounds: 3

blocks:
  prepare:
    description: A topology for each variant, substrate and starting position.
    table: variants.csv
    zip:
      substrate: [ethanol, butanol]
      beads: [2, 4]
    parameters:
      start: { from: 1, to: 2 }
    replace:
      system.in: skeletons/system.in
    compute:
      command: [node, '${study}/programs/build.mjs', system.in]
      outputs: [topology.json, coordinates.json]

  minimise:
    after: prepare
    select:
      topology.json: { from: prepare, file: topology.json }
      coordinates.json: { from: prepare, file: coordinates.json }
    compute:
      command: [node, '${study}/programs/md.mjs', minimise]
      results:
        force: { pattern: 'Largest force +(\S+)' }

  relaxed:
    after: minimise
    if: force < 1

  simulate:
    after: relaxed
    parameters:
      temperature: 0.5
    select:
      topology.json: { from: prepare, file: topology.json }
      coordinates.json: { from: minimise, file: final.json }
    replace:
      md.in: skeletons/md.in
    compute:
      command: [node, '${study}/programs/md.mjs', dynamics, md.in]
      results: [binding, bound, kinetic]

  analyse:
    after: { barrier: simulate, group: [enzyme, substrate] }
    select:
      runs.json: { from: simulate, table: [binding, kinetic, temperature] }
    compute:
      function: ./analysis.ts#average
      values: []
      results: [mean, spread]

  refine:
    description: Closes in on the temperature at which the best pair is bound for half of the time.
    after: { barrier: analyse, lowest: mean }
    cycle:
      rounds: ${rounds}
      start: { centre: 2, width: 1 }
      blocks:
        heat:
          parameters:
            temperature: { from: '${centre - width}', to: '${centre + width}', count: 3 }
            start: 1
          select:
            topology.json: { from: prepare, same: [start], file: topology.json }
            coordinates.json: { from: simulate, same: [start], file: final.json }
          replace:
            md.in: skeletons/md.in
          compute:
            command: [node, '${study}/programs/md.mjs', dynamics, md.in]
            results: [bound]
      repeat: { barrier: heat, lowest: abs(bound - 0.5) }
      until: abs(bound - 0.5) < 0.02
      next: { centre: '${temperature}', width: '${width / 2}' }

  report:
    after: refine
    compute:
      function: ./analysis.ts#report
      values: [enzyme, substrate, mean, temperature, bound]
