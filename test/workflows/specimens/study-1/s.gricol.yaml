constants: { unit: kJ }
blocks:
  make:
    zip: { name: ['=1+1', 'a;b'], size: [2, 0.1] }
    compute:
      command: [echo, '{"energy": ${-size}, "text": "${unit}"}']
      results: [energy, text]
  use:
    after: { barrier: make, lowest: energy }
    select: { in: { from: make, file: stdout.txt } }
    compute: { command: [cat], stdin: in }
