// Questions about the syntax tree that unbash gives.
import { forEachChild, type SyntaxNode } from 'unbash';

/** A node, with the way up to the top of its script. */
export interface Site<Node extends SyntaxNode = SyntaxNode> {
  node: Node;
  parent?: Site;
  /**
   * Added to the node's positions, this gives their places in the script. It is absent if the script does not hold the
   * node's text verbatim.
   */
  offset?: number;
  /** Where the node starts and ends in the script. Without an `offset`, these are the bounds of what holds it. */
  from: number;
  to: number;
}

export function* ancestry(site: Site): Generator<[inner: Site, outer: Site]> {
  for (let inner = site; inner.parent; inner = inner.parent) yield [inner, inner.parent];
}

export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  forEachChild(node, (child) => void children.push(child));
  return children;
}

export function holds(node: SyntaxNode, test: (node: SyntaxNode) => boolean): boolean {
  return test(node) || childrenOf(node).some((child) => holds(child, test));
}

/** The site of a node that stands somewhere below `outer`, in the same text. */
export function siteOf<Node extends SyntaxNode>(outer: Site, node: Node): Site<Node> {
  const { offset } = outer;
  return offset === undefined
    ? { node, parent: outer, from: outer.from, to: outer.to }
    : { node, parent: outer, offset, from: node.pos + offset, to: node.end + offset };
}

export function isInBackground(site: Site): boolean {
  return [...ancestry(site)].some(([, { node }]) => node.type === 'Statement' && node.background);
}

/** What would run after a command, up to the end of its function or script. The other branch of an `if` would not. */
export function nodesAfter(site: Site): SyntaxNode[] {
  const after: SyntaxNode[][] = [];
  for (const [inner, { node }] of ancestry(site)) {
    if (node.type === 'Function') break;
    if (node.type === 'Script' || node.type === 'CompoundList')
      after.push(node.commands.slice(node.commands.indexOf(inner.node as never) + 1));
    else if (node.type === 'AndOr') {
      const at = node.commands.indexOf(inner.node as never);
      after.push(node.commands.filter((_, index) => index > at && node.operators[index - 1] === '&&'));
    } else if ('clause' in node && node.clause === inner.node) after.push(childrenOf(node).slice(1));
  }
  return after.flat();
}

/** The parameter that a node stands for. In arithmetic, a bare name is one. */
export function parameterOf(node: SyntaxNode): string | undefined {
  if (node.type === 'SimpleExpansion') return node.text.slice(1);
  if (node.type === 'ArithmeticWord') return /^\w+/.exec(node.value)?.[0];
  return node.type === 'ParameterExpansion' ? node.parameter : undefined;
}
