description: Searches a BLAST database for nucleotide sequences, and writes a table of the hits.
parameters:
  query: { type: file, description: The sequences to look for. }
  database: { type: text, description: The name that makeblastdb was given. }
  hits: { type: output, default: hits.tsv }
  evalue: { type: number, default: 10, min: 0, description: The largest E-value to report. }
  threads: { type: integer, default: 1, min: 1 }
command:
  [
    blastn,
    -query,
    '${query}',
    -db,
    '${database}',
    -evalue,
    '${evalue}',
    -num_threads,
    '${threads}',
    -outfmt,
    6,
  ]
stdout: ${hits}
env: { BLAST_USAGE_REPORT: 'false' }
cores: ${threads}
memory: 200MB
