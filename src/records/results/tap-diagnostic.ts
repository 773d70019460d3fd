import { load } from 'js-yaml';

/** A test's YAML block as a message, with what was expected and where. A block that has no message stays whole. */
export function describeFailure(block: string): string {
  const { error, message, expected, actual, at, location } = fieldsOf(block);
  const reason = [fieldOf(error, 'message'), error, message].find((value) => typeof value === 'string');
  if (!reason) return block.trim();
  const facts = Object.entries({ expected, actual, at: at ?? location })
    .filter(([, value]) => value !== undefined && typeof value !== 'object')
    .map(([label, value]) => `${label}: ${value}`);
  return [reason.trim(), ...facts].join('\n');
}

function fieldsOf(block: string): Record<string, unknown> {
  try {
    // vitest writes one document for each attempt.
    return Object(load(block.split(/^---$/m).at(-1) ?? ''));
  } catch {
    return {};
  }
}

function fieldOf(value: unknown, name: string): unknown {
  return Object(value)[name];
}
