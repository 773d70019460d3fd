// Builds the reference from the tables that the program itself runs on. docs/reference.md is a copy.

import type { Command } from 'commander';
import { SETTINGS } from '../../project/home/settings.ts';
import { HELPERS } from '../../project/vocabulary/helpers.ts';
import { OWN_FAILURES } from '../../records/events/failures.ts';

interface Section {
  title: string;
  intro?: string;
  entries: [term: string, meaning: string][];
}

export interface Topic {
  title: string;
  intro: string;
  sections: Section[];
}

export function topicsOf(program: Command): Map<string, Topic> {
  const helpers = Array.from(
    Map.groupBy(HELPERS.values(), ({ file }) => file),
    ([file, own]): Section => ({
      title: file === 'assert' ? 'Always there' : `source "$WARDEN_LIB/${file}.sh"`,
      entries: own.map(({ name, usage, summary }) => [`${name} ${usage}`.trim(), summary]),
    }),
  );
  const settings = Object.entries(SETTINGS).map(([title, entries]) => ({ title, entries }));
  return new Map(
    Object.entries({
      helpers: {
        title: 'Helpers',
        intro:
          "An `id` names an assertion. Brackets hold an optional argument, or that argument's default. An assertion returns 0 whatever its result, and counts in `WARDEN_PASS`, `WARDEN_FAIL` or `WARDEN_SKIP`. Any other helper that errs fails the plan, unless `if` or `||` handles it.",
        sections: [...helpers, { title: "warden's own failures", entries: Object.entries(OWN_FAILURES) }],
      },
      commands: {
        title: 'Commands',
        intro: 'Every command takes `--home DIR` and `--help`. With `--json`, stdout holds only the JSON.',
        sections: commandsOf(program, 'warden'),
      },
      settings: {
        title: 'Settings',
        intro:
          'Set these in `warden.config.sh` or the environment. Arrays go in the config. A value after `=` is the default.',
        sections: settings,
      },
    }),
  );
}

function commandsOf(parent: Command, prefix: string): Section[] {
  const help = parent.createHelp();
  return help.visibleCommands(parent).flatMap((command) => {
    if (command.name() === 'help' && parent.parent) return [];
    if (command.commands.length > 0) return commandsOf(command, `${prefix} ${command.name()}`);
    return {
      title: `${prefix} ${help.subcommandTerm(command).replace(' [options]', '')}`,
      intro: `${command.description().replace(/^./, (first) => first.toUpperCase())}.`,
      entries: command.options
        .filter(({ hidden }) => !hidden)
        .map((option) => [option.flags, help.optionDescription(option)]),
    };
  });
}

export function asText({ intro, sections }: Topic): string {
  const parts = sections.map((section) =>
    [section.title, section.intro ?? [], section.entries.map(([term, meaning]) => `  ${term}\n      ${meaning}`)]
      .flat()
      .join('\n'),
  );
  return [intro, ...parts].join('\n\n');
}

export function asMarkdown(topics: Iterable<Topic>): string {
  const section = ({ title, intro, entries }: Section): string[] => [
    `### ${/^(warden|source) /.test(title) ? `\`${title}\`` : title}`,
    intro ?? '',
    entries.map(([term, meaning]) => `- \`${term}\`: ${meaning}`).join('\n'),
  ];
  return [
    '# Reference',
    '`warden help helpers`, `warden help commands` and `warden help settings` print the parts of this page.',
    ...[...topics].flatMap(({ title, intro, sections }) => [`## ${title}`, intro, ...sections.flatMap(section)]),
  ]
    .filter(Boolean)
    .join('\n\n');
}
