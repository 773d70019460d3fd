/** The package's plans that share one database, in their order: restore, measure, gate. */
export const CITATION_CHAIN: readonly string[] = ['16-corpus-evals', '26-cr-25', '28-cr-24'];
