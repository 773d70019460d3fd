// Follows a value from the assignment of a variable to its uses, in the order of the text.
import type { Analysis } from './analyze.ts';
import { ancestry, type Site } from './tree.ts';

/** Where the value of an assignment is used, up to the next assignment that is sure to replace it. */
export function usesAfter(assignment: Site, analysis: Analysis): Site[] {
  const { node } = assignment;
  if (node.type !== 'Assignment') return [];
  const list = listOf(assignment);
  const next = analysis.assignments.find(
    ({ name, site }) =>
      name === node.name &&
      site.from > assignment.to &&
      listOf(site) === list &&
      !(site.node.type === 'Assignment' && (site.node.append || site.node.index)),
  );
  // The next assignment may use the old value in its own, so the search includes it.
  const end = next?.site.node.type === 'Assignment' ? next.site.to : (next?.site.from ?? Number.POSITIVE_INFINITY);
  return analysis.usesOf(node.name).filter(({ from }) => from >= assignment.to && from < end);
}

/** The list of statements that a node is in, or the condition that it is under. */
function listOf(site: Site): unknown {
  return [...ancestry(site)].find(([, { node }]) => /^(Script|CompoundList|AndOr)$/.test(node.type))?.[1].node;
}
