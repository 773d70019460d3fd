export const FENCE = '```';

/** Wraps code in a plan. The code starts at line 6, which tests of line numbers rely on. */
export function plan(code, tier = 'hermetic', requires = []) {
  return `---\ntier: ${tier}\nrequires: [${requires.join(', ')}]\n---\n${FENCE}bash\n${code}\n${FENCE}\n`;
}

export function jsonLines(records) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}
