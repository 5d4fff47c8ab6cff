#!/usr/bin/awk -f
# Counts each read for its best hit, which BLAST lists first.
!seen[$1]++ { reads[$2]++ }
END { for (gene in reads) print sample "\t" gene "\t" reads[gene] }
