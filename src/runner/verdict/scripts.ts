import { relative, resolve } from 'node:path';
import { isInside } from '../../base/files.ts';
import { SHELL_DIR } from '../../base/installation.ts';
import { type Machine, THIS_MACHINE } from '../../base/machine.ts';
import { Analysis, type Call } from '../../project/bash/analyze.ts';
import type { CallGraph } from '../../project/bash/call-graph.ts';
import { type Place, readScript, type Unit } from '../../project/bash/codebase.ts';
import { calleeOf } from '../instrument/markers.ts';
import type { SourcedFiles } from '../instrument/sourced-files.ts';
import type { Frame, Trace } from './reports.ts';

/** Maps what bash reports about one plan, such as a path, a line or a site, to the code that it means. */
export class Scripts {
  /** The path that bash has for the plan, once it runs. */
  planPath = '';
  machine: Machine = THIS_MACHINE;

  /** `place` is the plan's path as the trail gives it, the same on every machine. */
  constructor(
    readonly callGraph: CallGraph,
    readonly place: string,
    private readonly sourced: SourcedFiles,
    private readonly root: string,
  ) {}

  /** The script at this path in the workspace. */
  unitAt(path: string): Unit | undefined {
    return path === this.planPath ? this.callGraph.plan : this.sourced.at(path)?.unit;
  }

  nameAt(path: string): string | undefined {
    return path === this.planPath ? this.place : this.sourced.at(path)?.name;
  }

  siteAt(number: number | undefined): Place | undefined {
    return this.sourced.sites.at(number);
  }

  mayAssert(number: number): boolean {
    const place = this.siteAt(number);
    if (!place) return true;
    const { unit, site } = place;
    return this.callGraph.asserts(unit.analysis.callsIn(site.from, site.to), unit) !== 'no';
  }

  /** The file that a place is in, and its line there. Code inside an eval is located at the eval itself. */
  locate({ unit, site }: Place): { unit: Unit; line: number } {
    return unit.caller ? this.locate(unit.caller) : { unit, line: unit.analysis.lineAt(site.from) };
  }

  /** Names a line for a message, such as `line 12` in the plan, or `lib/checks.sh:3`. */
  describe(unit: Unit, line: number): string {
    if (unit === this.callGraph.plan) return `line ${line}`;
    return `${unit.path ? relative(this.root, unit.path) : 'warden.config.sh'}:${line}`;
  }

  isHelper({ file }: Frame): boolean {
    return file.startsWith('/') && isInside(SHELL_DIR, file);
  }

  /** The script of a frame, which in a child shell may be any file, or the code of `bash -c`. */
  unitOf({ file }: Frame, { cwd, child }: Trace): Unit | undefined {
    if (child && (file === '' || file === 'main')) return { analysis: new Analysis(child) };
    return this.unitAt(file) ?? this.read(resolve(cwd, file));
  }

  /** Reads a script as the plan sees it, which may be inside its sandbox. */
  read(path: string): Unit | undefined {
    const text = readScript(this.machine.pathOf(path));
    return text === undefined ? undefined : this.callGraph.codebase.read(path, text);
  }

  /** The calls that a frame may stand for. There are several only where nothing tells them apart. */
  callsAt(frame: Frame, trace: Trace): Place[] {
    const fits = (call: Call): boolean => (calleeOf(call) ?? frame.callee) === frame.callee;
    const marked = this.siteAt(frame.site);
    if (
      marked?.unit.analysis
        .callsIn(marked.site.from, marked.site.to)
        .some((call) => call.site.node === marked.site.node && fits(call))
    )
      return [marked];
    const unit = this.unitOf(frame, trace);
    // An exported function has no file.
    if (!unit)
      return this.callGraph
        .callsOf(frame.within)
        .flatMap(({ item, unit }) => (fits(item) ? { unit, site: item.site } : []));
    const { analysis } = unit;
    const named = analysis.calls.filter((call) => calleeOf(call) === frame.callee);
    const isOnLine = ({ site }: Call): boolean =>
      analysis.lineAt(site.from) <= frame.line && frame.line <= analysis.lineAt(site.to);
    const found = [named.filter(isOnLine), analysis.calls.filter((call) => fits(call) && isOnLine(call)), named];
    return (found.find((calls) => calls.length > 0) ?? []).map(({ site }) => ({ unit, site }));
  }
}
