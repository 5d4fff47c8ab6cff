description: Simulates a circuit with ngspice, and prints its measurements.
parameters:
  netlist: { type: file, description: 'The circuit, with a .control section that ends in quit.' }
command: [ngspice, --batch, --no-spiceinit, '${netlist}']
cores: 1
