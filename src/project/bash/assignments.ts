import type { Command, SyntaxNode, Word } from 'unbash';

/** A variable that a command sets. */
export interface Assigned {
  /** The name is absent if it comes from an expansion. */
  name?: string;
  /** What is assigned, with variables as written. If the name comes from an expansion, this is that whole word. */
  text: string;
  /** Whether `text` is the exact value, with nothing left to expand. */
  isLiteral: boolean;
}

const ASSIGNS = /^(export|local|declare|typeset|readonly|read|printf|mapfile|readarray|env)$/;
const READ_OPTION_WITH_VALUE = /^-\w*[dinNptu]$/;
const EXPANDS = /Expansion$|Substitution$/;

/** The variables that this node itself sets. */
export function assignedBy(node: SyntaxNode): Assigned[] {
  if (node.type === 'Assignment') {
    const words = node.value.type === 'Word' ? [node.value] : node.value.elements;
    return words.map((word) => ({ name: node.name, text: word.value, isLiteral: !node.append && isLiteral(word) }));
  }
  if (node.type === 'For' || node.type === 'Select') return [named(node.name.value)];
  if (
    node.type === 'ParameterExpansion' &&
    node.operation?.type === 'Default' &&
    node.operation.operator.endsWith('=')
  ) {
    const { operand } = node.operation;
    return [{ name: node.parameter, text: node.text, isLiteral: false }, ...literalOf(node.parameter, operand)];
  }
  return node.type === 'Command' ? assignedByBuiltin(node) : [];
}

export function isLiteral({ text, parts = [] }: Word): boolean {
  if (!/[$`<>]/.test(text)) return true;
  return parts
    .flatMap((part) => (part.type === 'DoubleQuoted' ? part.parts : part))
    .every(({ type }) => !EXPANDS.test(type));
}

function literalOf(name: string, word: Word): Assigned[] {
  return isLiteral(word) ? [{ name, text: word.value, isLiteral: true }] : [];
}

function assignedByBuiltin(command: Command): Assigned[] {
  const builtin = command.name?.value ?? '';
  if (!ASSIGNS.test(builtin)) return [];
  const words = command.args.filter((arg) => arg.type === 'Word');
  const values = words.map(({ value }) => value);
  if (builtin === 'printf') return values[0] === '-v' ? [named(values[1] ?? '')] : [];
  if (builtin === 'mapfile' || builtin === 'readarray') return [named(values.at(-1) ?? 'MAPFILE')];
  if (builtin === 'read')
    return values
      .filter((value, at) => !value.startsWith('-') && !READ_OPTION_WITH_VALUE.test(values[at - 1] ?? ''))
      .map(named);
  return words.flatMap((word): Assigned[] => {
    const [, name, text = ''] = /^([A-Za-z_]\w*)\+?=(.*)$/s.exec(word.value) ?? [];
    if (name) return [{ name, text, isLiteral: isLiteral(word) }];
    return builtin === 'env' || isLiteral(word) ? [] : [named(word.value)];
  });
}

function named(word: string): Assigned {
  const name = /^[A-Za-z_]\w*(?=\[|$)/.exec(word)?.[0];
  return { name, text: name ? '' : word, isLiteral: false };
}
