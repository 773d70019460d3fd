// The CSV file that a person labels.
import { closeSync, existsSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { messageOf, UserError } from '../../base/errors.ts';
import { replaceFile } from '../../base/files.ts';
import { shorten } from '../../base/text.ts';
import type { Verdict } from '../judge/core/types.ts';
import type { Frame, Item } from './frame.ts';
import type { Row } from './sample.ts';

const SIZE_LIMIT_MB = 500;
const SEPARATORS = [',', ';', '\t', '|'];
/** The header must be within this many rows of the top, which leaves room for a title. */
const HEADER_ROWS = 50;
/** Some spreadsheets trim a cell before they look for a formula. */
const STARTS_FORMULA = /^[\t\r]|^\s*[=+\-@＝＋－＠]/;
const SPELLINGS: [RegExp, Verdict][] = [
  [/^(supported|yes|y|true|1)$/, 'SUPPORTED'],
  [/^(not[\s_-]*supported|unsupported|no|n|false|0)$/, 'NOT_SUPPORTED'],
];

interface Entry {
  /** The row's number as a spreadsheet shows it. */
  row: number;
  id: string;
  label: string;
}

export function writeSheet(path: string, rows: readonly Row[], labelOf: (item: Item) => string): void {
  const asText = (cell: string): string => (STARTS_FORMULA.test(cell) ? `'${cell}` : cell);
  // Excel needs the BOM to read UTF-8. The texts are always quoted, so that no other separator can split them.
  const format = { record_delimiter: 'windows', quoted_match: /[^\w-]/ } as const;
  replaceFile(path, (temporary) => {
    const fd = openSync(temporary, 'w');
    writeFileSync(fd, stringify([['id', 'premise', 'hypothesis', 'label']], { ...format, bom: true }));
    for (let at = 0; at < rows.length; at += 1000) {
      const batch = rows
        .slice(at, at + 1000)
        .map(({ item, pair }) => [item.id, asText(pair.premise), asText(pair.hypothesis), labelOf(item)]);
      writeFileSync(fd, stringify(batch, format));
    }
    closeSync(fd);
  });
}

/** Only an empty file or a sample with no labels may be written over. */
export function requireReplaceable(path: string): void {
  if (!existsSync(path)) return;
  const refuse = (why: string): UserError =>
    new UserError(`${path} ${why}, so it is left as it is; name another file with --out`);
  if (!statSync(path).isFile()) throw refuse('is not a plain file');
  if (statSync(path).size === 0) return;
  const sheet = readSheet(path);
  if (sheet?.entries.some((entry) => entry.label)) throw refuse('holds labels');
  // A column that someone added may hold labels too.
  if (sheet?.columns !== 4) throw refuse('exists and is not an untouched sample');
}

/** Reads the labels in these files. It throws unless every row of every file is good. */
export function readLabels(paths: readonly string[], frame: Frame): Map<Item, Verdict> {
  const items = new Map(frame.items.map((item) => [item.id, item]));
  const labels = new Map<Item, Verdict>();
  const places = new Map<Item, string>();
  for (const path of paths) {
    const sheet = readSheet(path);
    if (!sheet)
      throw new UserError(
        `${path} has no header row with the columns id and label; save the sample as CSV, with its header`,
      );
    for (const { row, id, label } of sheet.entries) {
      const place = `${path}, row ${row}`;
      const refuse = (problem: string): UserError => new UserError(`${place}: ${problem}. No label was stored.`);
      const item = items.get(id.toLowerCase());
      const otherRun = item ? undefined : frame.otherRunOf(id.toLowerCase());
      if (otherRun)
        throw refuse(
          `the file is from another run (${otherRun}), not ${frame.id}; name its run: warden citations agreement RUN --labels …`,
        );
      if (!item)
        throw refuse(
          id
            ? `unknown id ${JSON.stringify(shorten(id, 40))}; run ${frame.id} has no such judgment`
            : 'the row has a label and no id',
        );
      if (!label) continue;
      const word = label.normalize('NFKC').toLowerCase().replace(/\.$/, '');
      const verdict = SPELLINGS.find(([spelling]) => spelling.test(word))?.[1];
      if (!verdict)
        throw refuse(
          `unknown label ${JSON.stringify(shorten(label, 40))}; write SUPPORTED or NOT_SUPPORTED, or leave it empty`,
        );
      if ((labels.get(item) ?? verdict) !== verdict)
        throw refuse(`${id} has the opposite label in ${places.get(item)}; settle on one`);
      labels.set(item, verdict);
      places.set(item, place);
    }
  }
  return labels;
}

/** Reads the rows under the header, trying each separator. Returns undefined if none gives a header. */
function readSheet(path: string): { entries: Entry[]; columns: number } | undefined {
  let bytes: Buffer;
  try {
    if (statSync(path).size > SIZE_LIMIT_MB * 1e6) throw new Error(`it is over the limit of ${SIZE_LIMIT_MB} MB`);
    bytes = readFileSync(path);
  } catch (error) {
    throw new UserError(`cannot read ${path}: ${messageOf(error)}`);
  }
  for (const delimiter of SEPARATORS) {
    const options = {
      delimiter,
      bom: true,
      relax_column_count: true,
      relax_quotes: true,
      record_delimiter: ['\r\n', '\n', '\r'],
    };
    const top = parse(bytes, { ...options, to: HEADER_ROWS, skip_records_with_error: true }).map((cells) =>
      cells.map((cell) => cell.trim().toLowerCase()),
    );
    const headerAt = top.findIndex((names) => names.includes('id') && names.includes('label'));
    const header = top[headerAt];
    if (!header) continue;
    if (header.indexOf('label') !== header.lastIndexOf('label'))
      throw new UserError(`${path}, row ${headerAt + 1}: there are two label columns; rename one`);
    const entries: Entry[] = [];
    let columns = 0;
    const collect = (cells: string[], row: number): null => {
      const [id = '', label = ''] = ['id', 'label'].map((name) => cells[header.indexOf(name)]?.trim());
      columns = Math.max(columns, cells.findLastIndex((cell) => cell.trim()) + 1);
      if (row > headerAt + 1 && (id || label)) entries.push({ row, id, label });
      return null;
    };
    let row = 0;
    try {
      parse(bytes, { ...options, on_record: (cells: string[]) => collect(cells, ++row) });
    } catch (error) {
      throw new UserError(`${path}, row ${row + 1}: it is not well-formed CSV (${messageOf(error)})`);
    }
    return { entries, columns };
  }
  return undefined;
}
