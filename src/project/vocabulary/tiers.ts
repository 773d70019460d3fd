/** The labels are ordered from the most restrictive to the least. */
export const LABELS = [
  'destructive',
  'volatile',
  'needs-model',
  'needs-server',
  'needs-postgres',
  'needs-redis',
  'hermetic',
] as const;
export type Label = (typeof LABELS)[number];

export interface Tiering {
  tier: Label;
  requires: Label[];
}

export function isLabel(value: unknown): value is Label {
  return LABELS.includes(value as Label);
}

export function outranks(label: Label, other: Label): boolean {
  return LABELS.indexOf(label) < LABELS.indexOf(other);
}

export function carries({ tier, requires }: Tiering, label: Label): boolean {
  return tier === label || requires.includes(label);
}

/** The one valid way to declare a set of labels. */
export function tieringOf(labels: readonly Label[]): Tiering {
  const [tier = 'hermetic', ...rest] = LABELS.filter((label) => labels.includes(label));
  return { tier, requires: rest.filter((label) => label !== 'hermetic') };
}

export function formatFrontMatter({ tier, requires }: Tiering): string {
  return `---\ntier: ${tier}\nrequires: [${requires.join(', ')}]\n---`;
}
