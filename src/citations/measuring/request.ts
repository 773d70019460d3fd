import type { Measurements } from '../../records/trail/judgments.ts';
import type { Caps } from '../alce/caps.ts';
import type { Resumption } from '../alce/resume.ts';
import type { SandboxedMeasurement } from '../corpus/sandboxed.ts';
import type { JudgeSettings } from '../judge/core/settings.ts';

/** What the user asked of `measure` or `gate`. */
export interface MeasurementRequest {
  measurements: Measurements;
  /** The project's root. */
  root: string;
  settings: JudgeSettings;
  caps: Caps;
  /** The path of the corpus file. It is absent when the corpus is a database. */
  file?: string;
  /** The earlier measurement whose corpus is to be opened again, in place of the database. */
  sandboxed?: SandboxedMeasurement;
  /** Only a database that warden has restored may give the floor. */
  needsRestore?: boolean;
  resumption?: Resumption;
  /** The model that has to answer, where that is known beforehand. */
  requiredModel?: string;
  /** The command line up to its `--resume`. */
  command: string[];
  /** Returns a private path for a temporary file. */
  scratch(): string;
}
