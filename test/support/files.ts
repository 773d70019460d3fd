export const FENCE = '```';

/** A plan whose first line of bash is line 6. */
export function plan(code, tier = 'hermetic', requires = []) {
  return `---\ntier: ${tier}\nrequires: [${requires.join(', ')}]\n---\n${FENCE}bash\n${code}\n${FENCE}\n`;
}

export function jsonLines(records) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}
