V1 in 0 dc 0 ac 1 R1 in mid {r} R2 mid plus {r} C1 mid out {c1} C2 plus 0 {c2} E1 out 0 plus out 1e6 .control
ac dec 500 10 100k meas ac cutoff when vdb(out)=-3.0103 fall=last meas ac peak max vdb(out) quit .endc
