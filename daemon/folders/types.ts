import type { Problem } from '../../protocol/errors.ts';

/** One file of a skill. `path` is relative to the skill's folder, with forward slashes. */
export interface SkillFile {
  path: string;
  /** SHA-256 of the bytes, in hex. */
  hash: string;
  size: number;
  executable: boolean;
  /** How a tool result carries it: told from the content, or declared by the agent that sent it. */
  encoding: 'utf8' | 'base64';
  /** Only when a writer declared one; otherwise it follows from the path. */
  mimeType?: string;
  /** Only for a SKILL.md that has a `plainTextChecksum`. */
  plainCrc?: number;
}

export interface LoadedFile extends SkillFile {
  bytes: Buffer;
}

/** What the SKILL.md of a skill or subskill says of it. */
export interface NodeSummary {
  id: string;
  title: string;
  description: string;
  /** Its SKILL.md as spelt on disk, relative to the skill's folder: `skill.md`, `subskills/Testing/SKILL.md`. */
  entry: string;
}

export interface SkillSummary extends NodeSummary {
  /** `disable-model-invocation`: readable by name, but never offered. */
  manualOnly: boolean;
  subskills: NodeSummary[];
}

export interface SkillFolder extends SkillSummary {
  /** Every file, SKILL.md and those of subskills included, sorted by path. */
  files: LoadedFile[];
  warnings: Problem[];
}

/** `checkout` is set for a folder that may be a stranger's; links out of it are then followed only to a skill's folder. */
export interface LinkPolicy {
  checkout?: string;
  /** No link out of the checkout is followed at all: it is a repository fetched from elsewhere. */
  sealed?: boolean;
}
