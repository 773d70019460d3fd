/** A helper cannot do its work. The message says why, and is that helper's error or its check's failure. */
export class Unanswerable extends Error {}
