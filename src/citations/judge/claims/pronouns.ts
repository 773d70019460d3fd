// A sentence that starts with a pronoun means nothing without the one before it.

const OPENER =
  '(?:(?:in|on|by|since|from|after|before|until|during|later|then|now|today|however|but|and|also)\\b(?: \\S+){0,2}?,? )?';
const PERSONAL = new RegExp(`^(${OPENER})(?:(it|they|he|she)|its|their|his|her) `, 'i');
const POINTS_BACK = new RegExp(
  `^${OPENER}(?:it|its|they|their|he|his|she|her|this|these|that|those|both)\\b|^(?:yes|no)[,.!]`,
  'i',
);
/** Matches an "it" that refers to nothing, as in "It takes an hour to walk there". */
const EMPTY_IT = /^it (?:is|was|takes|took|costs)\b.{0,40} (?:that |to (?!an? |the )[a-z])/i;

const SMALL = 'an?|the|and|or|but|that|which|who|of|in|on|at|by|to|for|from|with|since|after|before|until|as';
const AUXILIARY = 'is|are|was|were|has|have|had|will|can|must|does|did';
const WORD = `(?!(?:${SMALL}|${AUXILIARY})\\b)[\\p{L}\\p{N}][\\p{L}\\p{N}.'’&-]*`;
const startingWith = (verb: string): RegExp =>
  new RegExp(
    `^(?!(?:In|On|At|By|For|To|There|Since|After|Before|If|When)\\b)(?:(?:The|An?) )?${WORD}(?: ${WORD}){0,3}?(?= (?:${verb})\\b)`,
    'u',
  );
const SUBJECTS = [startingWith(AUXILIARY), startingWith(`[a-z]+ed|[a-z]+s (?:${SMALL}|\\d+)`)];
const NOUN_PHRASE = new RegExp(`\\b(?:an?|the|\\d+)(?: ${WORD}){1,3}|\\p{Lu}\\p{L}+(?: \\p{Lu}\\p{L}+)*`, 'gu');
/** Matches the start of an instruction, such as "Deploy the site". */
const INSTRUCTION = new RegExp(
  `^(?:To )?(?!(?:${SMALL}|${AUXILIARY}|all|both|if|when|while|once|then|now|today|during|each|only|not)\\b|\\p{L}+(?:ed|ing|ly|[^s]s) )(\\p{L}+)((?: up| down| out| off)?)(?: ((?:the|an?|your|its|all|each|every)(?: ${WORD}){1,3})|(?=:))(?=$|[.,:]| (?:with|using|by|like|as)\\b)`,
  'iu',
);
const MOST_READINGS = 4;

export function pointsBack(sentence: string): boolean {
  return POINTS_BACK.test(sentence);
}

export function isInstruction(sentence: string): boolean {
  const [, verb, , object] = INSTRUCTION.exec(sentence) ?? [];
  return verb !== undefined && (object !== undefined || /^(run|call|use|type|execute)$/i.test(verb));
}

/** After an instruction, a pronoun stands for the doing, for the thing that it is done to, or for the command. */
function thingsIn(sentence: string): string[] {
  if (isInstruction(sentence)) {
    const [, verb = '', particle, object] = INSTRUCTION.exec(sentence) ?? [];
    const command = /: (.+?)\.?$/.exec(sentence)?.[1];
    return [`${gerundOf(verb)}${particle} ${object ?? command}`, object, command].filter((one) => one !== undefined);
  }
  const [subject] = SUBJECTS.flatMap((pattern) => pattern.exec(sentence)?.[0] ?? []).filter((one) => !pointsBack(one));
  return subject ? [subject, ...(sentence.slice(subject.length).replace(/\.$/, '').match(NOUN_PHRASE) ?? [])] : [];
}

function gerundOf(verb: string): string {
  const stem = verb.toLowerCase().replace(/(?<=[^e])e$/, '');
  const doubles = stem === verb.toLowerCase() && /^[^aeiou]*[aeiou][bdgmnpt]$/.test(stem);
  return `${stem}${doubles ? stem.at(-1) : ''}ing`.replace(/^./, (first) => first.toUpperCase());
}

/**
 * Rewrites the sentence once for each noun phrase of the one before, with that phrase in the pronoun's place. Returns
 * undefined if the earlier sentence has no clear subject. Given both sentences as they are, a small classifier takes
 * the pronoun for whatever the source has there.
 */
export function readingsOf(sentence: string, before: string): string[] | undefined {
  const [start, opener = '', personal] = PERSONAL.exec(sentence) ?? [];
  const things = thingsIn(before).slice(0, MOST_READINGS);
  if (!start || things.length === 0 || EMPTY_IT.test(sentence)) return undefined;
  return things.map((thing) => {
    const cased = opener
      ? thing.replace(/^(The|An?) /, (word) => word.toLowerCase())
      : thing.replace(/^(an?|the) /, 'The ');
    return `${opener}${cased}${personal ? '' : "'s"} ${sentence.slice(start.length)}`;
  });
}
