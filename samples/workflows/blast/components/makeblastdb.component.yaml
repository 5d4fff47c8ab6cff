description: Makes a BLAST database from a FASTA file.
parameters:
  sequences: { type: file, description: The sequences to search among. }
  database: { type: text, description: The name with which the files of the database begin. }
  alphabet: { type: choice, choices: [nucl, prot], default: nucl }
command: [makeblastdb, -in, '${sequences}', -dbtype, '${alphabet}', -out, '${database}']
stdout: makeblastdb.log
env: { BLAST_USAGE_REPORT: 'false' }
