import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { UserError } from '../../base/errors.ts';
import { displayPath, isDirectory, isInside } from '../../base/files.ts';
import { didYouMean } from '../../base/nearest.ts';
import { plural } from '../../base/text.ts';
import { carries, isLabel, LABELS } from '../vocabulary/tiers.ts';
import { CITATION_CHAIN } from './citation-chain.ts';
import { discoverPlans, filesUnder, isMarkdown, outsidePlan, type PlanFile, withoutExtension } from './discover.ts';
import { type Plan, type PlanSource, readPlan, requireValid } from './plan.ts';

export interface Request {
  selectors: readonly string[];
  exclude: readonly string[];
  /** `WARDEN_PHASES`, which orders a run with no selector. */
  phases: readonly string[];
  /** Narrows the selection to these ids. With no selector they also give the order. */
  only?: readonly string[];
}

export interface Selection {
  plans: Plan[];
  /** Every plan of the home. */
  all: PlanFile[];
  /** The plans that were asked for by name or path, and not swept in. */
  named: ReadonlySet<string>;
  /** The plans that `WARDEN_PHASES` does not reach. */
  leftOut: PlanFile[];
  excluded: PlanFile[];
}

export async function selectPlans(
  catalog: PlanCatalog,
  { selectors, exclude, phases, only }: Request,
): Promise<Selection> {
  const chosen = new Set<PlanFile>();
  const named = new Set<string>();
  for (const selector of selectors) {
    const isSweep = /^(tier|phase):/.test(selector) || (selector.includes('/') && isDirectory(selector));
    for (const file of await catalog.match(selector)) {
      chosen.add(file);
      if (!isSweep) named.add(file.id);
    }
  }
  if (selectors.length === 0) {
    if (catalog.files.length === 0)
      throw new UserError(
        `there are no plans in ${displayPath(catalog.folder)}; make one with: warden new NAME --tier hermetic`,
      );
    for (const file of only ? catalog.withIds(only) : catalog.inOrder(phases)) chosen.add(file);
  } else if (only) {
    const wanted = new Set(only);
    for (const file of chosen) if (!wanted.has(file.id)) chosen.delete(file);
  }
  const leftOut = selectors.length === 0 && !only ? catalog.files.filter((file) => !chosen.has(file)) : [];
  const excluded: PlanFile[] = [];
  for (const selector of exclude)
    excluded.push(...(await catalog.match(selector)).filter((file) => chosen.delete(file)));
  return {
    plans: requireValid([...chosen].map((file) => catalog.read(file))),
    all: catalog.files,
    named,
    leftOut,
    excluded,
  };
}

export function describeOmissions({ leftOut, excluded, all }: Selection, phases: readonly string[]): string[] {
  const ids = (files: PlanFile[]): string => files.map((file) => file.id).join(', ');
  const empty = phases.filter((phase) => !all.some((file) => file.phase === phase.replace(/\/+$/, '')));
  return [
    leftOut.length > 0 && `WARDEN_PHASES leaves out ${plural(leftOut.length, 'plan')}: ${ids(leftOut)}.`,
    empty.length > 0 && `WARDEN_PHASES names ${empty.join(', ')}, where there are no plans.`,
    excluded.length > 0 && `--exclude leaves out ${plural(excluded.length, 'plan')}: ${ids(excluded)}.`,
  ].filter((notice) => notice !== false);
}

/** For any plan, a selector that takes it and no other: its name where that is enough, else its path. */
export function exactSelectors(all: readonly PlanFile[]): (plan: PlanFile) => string {
  const ids = new Set(all.map((file) => file.id));
  const shared = new Set(
    all.flatMap(({ name, id }) => [
      ...Array.from(name.matchAll(/-/g), (dash) => name.slice(0, dash.index)),
      ...(id === name ? [] : [name]),
    ]),
  );
  return ({ id, name, path }) => (ids.has(id) && !shared.has(name) && !/^-|:/.test(name) ? id : displayPath(path));
}

/** The plans of a home, and what each selector matches among them. */
export class PlanCatalog {
  readonly files: PlanFile[];
  /** The paths of the files in the folder that are not markdown, and so are not plans. */
  readonly otherFiles: string[];
  private readonly outside: PlanFile[] = [];
  private readonly sources = new Map<PlanFile, PlanSource>();
  private byRealPath?: Map<string, PlanFile>;

  constructor(readonly folder: string) {
    const all = filesUnder(folder);
    this.files = discoverPlans(folder, all);
    this.otherFiles = all.flatMap((file) => (isMarkdown(file) ? [] : `${folder}/${file}`));
  }

  read(file: PlanFile): PlanSource {
    const source = this.sources.get(file) ?? readPlan(file);
    this.sources.set(file, source);
    return source;
  }

  inOrder(phases: readonly string[]): PlanFile[] {
    return phases.length > 0 ? ['', ...phases].flatMap((phase) => this.inPhase(phase)) : this.files;
  }

  withIds(ids: readonly string[]): PlanFile[] {
    const byId = new Map(this.files.map((file) => [file.id, file]));
    return ids.flatMap((id) => byId.get(id) ?? []);
  }

  private inPhase(phase: string): PlanFile[] {
    const wanted = phase.replace(/\/+$/, '');
    return this.files.filter((file) => file.phase === wanted);
  }

  async match(selector: string): Promise<PlanFile[]> {
    const [, kind, value = selector] = /^(tier|phase):(.*)$/s.exec(selector) ?? [];
    let found: PlanFile[];
    if (kind === 'tier') found = this.withLabel(value);
    else if (kind === 'phase') found = value ? this.inPhase(value) : [];
    else found = this.atPath(selector) ?? (await this.withName(selector));
    if (found.length > 0) return found;
    const advice = CITATION_CHAIN.some((name) => selector.startsWith(name))
      ? " It is one of the package's plans. To copy those into this home: warden init --citations"
      : didYouMean(selector, this.selectorsLike(kind, selector));
    throw new UserError(`no plan matches '${selector}'.${advice}`);
  }

  private selectorsLike(kind: string | undefined, selector: string): string[] {
    const phases = this.files.flatMap((file) => (file.phase ? [`phase:${file.phase}`] : []));
    const labels = LABELS.map((label) => `tier:${label}`);
    if (kind === 'tier')
      return labels.includes(selector) ? labels.filter((label) => this.withLabel(label.slice(5)).length > 0) : labels;
    if (kind === 'phase') return phases;
    return [
      ...this.files.map((file) => (isMarkdown(selector) ? displayPath(file.path) : file.id)),
      ...phases,
      ...labels,
    ];
  }

  private withLabel(label: string): PlanFile[] {
    if (!isLabel(label)) return [];
    // A plan whose labels cannot be read might be one of those asked for.
    const plans = requireValid(this.files.map((file) => this.read(file)));
    return this.files.filter((_, index) => carries(plans[index] as Plan, label));
  }

  private atPath(selector: string): PlanFile[] | undefined {
    if (!existsSync(selector) || !(selector.includes('/') || isMarkdown(selector))) return undefined;
    const path = realpathSync(selector);
    this.byRealPath ??= new Map(
      this.files.filter((file) => existsSync(file.path)).map((file) => [realpathSync(file.path), file]),
    );
    if (isDirectory(path)) {
      const folder = existsSync(this.folder) && realpathSync(this.folder);
      return folder && isInside(folder, path)
        ? [...this.byRealPath].flatMap(([real, file]) => (isInside(path, real) ? [file] : []))
        : undefined;
    }
    const file = this.files.find((known) => known.path === resolve(selector)) ?? this.byRealPath.get(path);
    if (file) return [file];
    const outside = outsidePlan(resolve(selector), [...this.files, ...this.outside]);
    this.outside.push(outside);
    this.byRealPath.set(path, outside);
    return [outside];
  }

  /** A selector that ends in `.md` matches that name exactly. Any other also matches `NAME-*`. */
  named(selector: string): PlanFile[] {
    const name = withoutExtension(selector);
    return this.files.filter((file) => {
      const own = nameToMatch(file, name);
      return own === name || (!isMarkdown(selector) && own.startsWith(`${name}-`));
    });
  }

  private async withName(selector: string): Promise<PlanFile[]> {
    const name = withoutExtension(selector);
    const literal = this.named(selector);
    if (literal.length > 0 || !/[*?[]/.test(name)) return literal;
    const { default: picomatch } = await import('picomatch');
    const isMatch = picomatch(isMarkdown(selector) ? name : [name, `${name}-*`], { nonegate: true });
    return this.files.filter((file) => isMatch(nameToMatch(file, name)));
  }
}

function nameToMatch({ phase, name }: PlanFile, wanted: string): string {
  return wanted.includes('/') ? `${phase}/${name}` : name;
}
