// Turns markdown into the plain sentences that a classifier was trained on. Each claim stands without the others.
import { type Block, blocksOf, type Item } from './blocks.ts';
import { isFurniture, isSignpost, mayClaim, namesPages } from './furniture.ts';
import { pointsBack, readingsOf } from './pronouns.ts';
import { sentencesOfRows } from './rows.ts';
import { sentencesOf } from './sentences.ts';

/** The recall premise numbers its sources for a chat model. A classifier does better without. */
const SOURCE_NUMBER = /(?<=^|\n\n)\[\d+\] /g;
const IS_WHOLE = /[.!…。！]["'”’)\]]{0,2}$/;
const FEW_WORDS = /^(?:\S+ )?\S+$/;
const SPEAKER = /^[—–] ?(?=\p{Lu})/u;
/** A context is repeated for each item and row, so a longer one is cut at its start. */
const LONGEST_CONTEXT = 300;
/** A list item's number is taken for a year if it is at least this. */
const FIRST_YEAR = 1000;

/** The ways to read one claim. It holds if one of them does. */
export type Claim = string[];
type Text = Extract<Block, { text: string }>;

export function claimsOf(statement: string): Claim[] {
  return new Writer(false).read(blocksOf(statement));
}

/** Rewrites a premise's lists and tables as sentences. A source is read whole, so nothing needs to be dropped. */
export function plainSource(premise: string): string {
  return new Writer(true).read(blocksOf(premise.replace(SOURCE_NUMBER, ''))).join('\n');
}

class Writer {
  private readonly written: Claim[] = [];
  private heading = '';
  /** The last sentence or heading that stood by itself. */
  private before = '';

  constructor(private readonly isSource: boolean) {}

  read(blocks: readonly Block[]): Claim[] {
    this.write(blocks, '');
    return this.written;
  }

  /** `lead` is the text that these blocks continue, when they are the parts of a list item. */
  private write(blocks: readonly Block[], lead: string): void {
    /** An unfinished sentence, such as "It includes:", which the next block goes on with. */
    let intro = '';
    for (const [at, block] of blocks.entries()) {
      const start = joined(lead, intro).slice(-LONGEST_CONTEXT);
      // With no lead-in, a fragment takes its sense from the text before it.
      const title = start || ('text' in (blocks[at - 1] ?? {}) ? this.before : this.heading);
      const isNavigation = !this.isSource && isSignpost(intro || title);
      const pending = intro;
      const writtenBefore = this.written.length;
      intro = '';
      if (block.kind === 'table') for (const row of sentencesOfRows(block.rows)) this.add(row, title);
      else if (block.kind !== 'list') intro = this.writeText(block, isNavigation ? '' : start, blocks[at + 1]);
      else
        for (const item of block.items)
          if (isSentence(item)) this.write(this.marked(item), isNavigation ? '' : start);
          else if (!isNavigation || !isPageName(item)) this.write(this.marked(item), isNavigation ? '' : title);
      // No block continued the unfinished sentence, so it is a claim by itself.
      if (pending && this.written.length === writtenBefore && !isFurniture(pending)) this.add(pending, lead);
    }
  }

  /** Writes a block's sentences, and returns the last one if it is left for the next block to finish. */
  private writeText({ kind, text, isLink, links }: Text, lead: string, next: Block | undefined): string {
    const sentences = sentencesOf(text).map((sentence) => sentence.trim());
    const last = sentences.at(-1) ?? '';
    const isLabel = !IS_WHOLE.test(last) && !mayClaim(last);
    const isTitle = kind === 'heading' && isLabel && !/[:：?]$/.test(last);
    const isOpen = next && 'text' in next ? !this.isSource && /[:：?]$/.test(last) : !IS_WHOLE.test(last);
    const isHeld = next !== undefined && next.kind !== 'heading' && isOpen && !isTitle;
    // A heading with nothing under it is all that its section says.
    const isDropped = !this.isSource && isLabel && (isTitle ? next !== undefined : isLink && !lead);
    let start = lead;
    for (const [at, sentence] of (isHeld || isDropped ? sentences.slice(0, -1) : sentences).entries()) {
      const isQuestion = !this.isSource && sentence.endsWith('?') && at < sentences.length - 1;
      if (this.isSource || !(isQuestion || isFurniture(sentence, links))) this.add(sentence, start);
      start = isQuestion ? sentence : '';
    }
    if (isTitle) {
      this.heading = last.slice(-LONGEST_CONTEXT);
      this.before = this.heading;
    }
    if (!isHeld) return '';
    return lead || !pointsBack(last) ? last : (this.readings(last, '')[0] as string);
  }

  private add(sentence: string, lead: string): void {
    const readings = this.readings(sentence, lead).map((text) =>
      IS_WHOLE.test(text) || text.endsWith('?') || (this.isSource && !lead) ? text : `${text.replace(/[,;:]$/, '')}.`,
    );
    this.before = (readings[0] as string).slice(-LONGEST_CONTEXT);
    this.written.push(readings);
  }

  private readings(sentence: string, lead: string): Claim {
    const { isSource, heading, before } = this;
    if (lead || isSource) return [joined(lead, sentence)];
    if (SPEAKER.test(sentence)) return [`${sentence.replace(SPEAKER, '')} said: ${before}`];
    if (pointsBack(sentence)) return readingsOf(sentence, before) ?? [joined(before, sentence)];
    return [FEW_WORDS.test(sentence) ? joined(heading, sentence) : sentence];
  }

  /** Puts an item's checkbox into words, and keeps its number if that is a year or is in a source. */
  private marked({ number, blocks }: Item): Block[] {
    const [first, ...rest] = blocks;
    const isKept = number !== undefined && (this.isSource || number >= FIRST_YEAR);
    if (!first || !('text' in first)) return isKept ? [{ kind: 'paragraph', text: `${number}.` }, ...blocks] : blocks;
    const text = first.text.replace(
      /^\[([ xX])\] (.*?)\.?$/s,
      (_, box, task) => `${task}: ${box === ' ' ? 'not ' : ''}done`,
    );
    return [{ ...first, kind: 'paragraph', text: isKept ? `${number}: ${text}` : text }, ...rest];
  }
}

function textOf({ blocks: [first] }: Item): string {
  return first && 'text' in first ? first.text : '';
}

function isPageName({ blocks }: Item): boolean {
  return blocks.every((block) =>
    block.kind === 'list' ? block.items.every(isPageName) : 'text' in block && namesPages(block.text, block.links),
  );
}

function isSentence(item: Item): boolean {
  return IS_WHOLE.test(textOf(item)) && /^\P{Ll}\S* \S+ /u.test(textOf(item));
}

function joined(lead: string, text: string): string {
  if (!lead || !text) return lead || text;
  return `${lead}${/[.:：?!]$/.test(lead) ? '' : ':'} ${text}`;
}
