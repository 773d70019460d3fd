# Under --isolate, these plans share one database, in this order: restore, measure, gate.
WARDEN_CHAINS=('16-corpus-evals 26-cr-25 28-cr-24')
