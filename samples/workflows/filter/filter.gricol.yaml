# yaml-language-server: $schema=../../../gricol.schema.json
#
#   apt-get install ngspice
#   superscalar run samples/workflows/filter/filter.gricol.yaml
#   superscalar results samples/workflows/filter/filter.gricol.yaml --block tolerance
description: Tunes a Sallen-Key low-pass filter to a cut-off, and finds how far the tolerances of its parts move it.
output: out

constants:
  target: 1000 # Hz
  spread: 0.05

blocks:
  scan:
    description: Stock parts
    table: capacitors.csv
    parameters:
      R: [4.7e3, 10e3, 22e3]
    replace:
      filter.cir: filter.cir
    compute: &simulate
      component: ngspice.component.yaml
      with: { netlist: filter.cir }
      inputs: [circuit.cir]
      results:
        cutoff: { pattern: '^cutoff\s*=\s*(\S+)', type: number }
        peak: { pattern: '^peak\s*=\s*(\S+)', type: number }

  flat:
    after: scan
    if: peak < 0.1

  tune:
    after: { barrier: flat, lowest: abs(log10(cutoff / target)) }
    cycle:
      rounds: 8
      start: { width: 0.2 }
      blocks:
        trim:
          description: Resistors
          parameters:
            R: { from: '${R * (1 - width)}', to: '${R * (1 + width)}', count: 4 }
          replace:
            filter.cir: filter.cir
          compute: *simulate
      repeat: { barrier: trim, lowest: abs(cutoff - target) }
      until: abs(cutoff - target) < 5
      next: { width: '${width / 3}' }

  tolerance:
    description: Corners
    after: tune
    parameters:
      error1: ['${-spread}', '${spread}']
      error2: ['${-spread}', '${spread}']
    replace:
      filter.cir: corner.cir
    compute: *simulate

  report:
    after: { barrier: tolerance, group: [R, C1_nF, C2_nF] }
    select:
      corners.json: { from: tolerance, table: [cutoff] }
    compute:
      function: ./report.ts#report
      values: [R, C1_nF, C2_nF]
