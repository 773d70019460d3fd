// Finds the one program of a Go module that serves HTTP. It is built once, so that no sandbox has to link it.

import { basename, dirname } from 'node:path';
import { shellQuote } from '../../../base/text.ts';
import type { Folder } from './folder.ts';

const BINARY = '"$WARDEN_DIR/build/server"';
const SERVES = /\bListenAndServe|\bhttp\.Serve(r\{|\()|gin-gonic\/gin|labstack\/echo|gofiber\/fiber/;
/** A program that uses one of these libraries serves only under a subcommand. */
const HAS_SUBCOMMANDS = /^(?!.*indirect).*(spf13\/cobra|urfave\/cli|alecthomas\/k(ong|ingpin))/m;
const RUN_TARGET =
  /^(?:run|serve|server|start|dev):.*\n\t[@\s]*((?:\w+=[\w./:-]* +)*)go run ([\w./-]+)((?: +[\w./:=-]+)*) *\n(?!\t)/m;

export function servesHttp(folder: Folder): boolean {
  return folder.has('go.mod') && ['go.mod', ...sourcesOf(folder)].some((file) => SERVES.test(folder.text(file)));
}

/** A Makefile's target for running the app has the variables and arguments that the app needs. */
export function startOfGo(folder: Folder): string | undefined {
  if (!mainPackageOf(folder)) return undefined;
  const [target, variables, , words] = RUN_TARGET.exec(folder.text('Makefile')) ?? [];
  if (target) return `${variables}${BINARY}${words}`;
  return HAS_SUBCOMMANDS.test(folder.text('go.mod')) ? undefined : BINARY;
}

export function buildOfGo(folder: Folder, start: string): string | undefined {
  const main = mainPackageOf(folder);
  return main && start.includes(BINARY) ? `go build -o ${BINARY} ${shellQuote(main)}` : undefined;
}

/** A Procfile names the program as its host installs it, so only its arguments are of use here. */
export function goFromProcfile(command: string, folder: Folder): string | undefined {
  const [program = '', ...words] = command.split(/ +/);
  if (/^(go|make|air|env|bash|sh|\w+=.*)$/.test(program) || program.endsWith('.sh')) return command;
  return words.length > 0 && mainPackageOf(folder) ? [BINARY, ...words].join(' ') : undefined;
}

/** Many Go programs take their port from a config file, and not from `$PORT`. */
export function portOfGo(folder: Folder): string | undefined {
  const [file = ''] = folder.find('config.{toml,yaml,yml}*', 'config/config.{toml,yaml,yml}*');
  const section = /^\[?(?:http|server|app|web)[\]:]\n(?:(?![[\w]+[\]:]\n).*\n)*/gm;
  const settings = folder.text(file).match(section)?.join('') ?? '';
  return /^\s*(?:port\W+|(?:addr|address|listen)\w*\W+[\w.]*:)(\d+)/m.exec(settings)?.[1];
}

function mainPackageOf(folder: Folder): string | undefined {
  const named = RUN_TARGET.exec(folder.text('Makefile'))?.[2]?.replace(/\/?\w+\.go$/, '');
  const mains = folder
    .find('*.go', 'cmd/*.go', 'cmd/*/*.go')
    .filter(
      (file) => /^func main\(/m.test(folder.text(file)) && !/^\/\/go:build (ignore|tools)/m.test(folder.text(file)),
    )
    .map(dirname);
  const servers = mains.filter((main) => /^(\.|server|web|api|app|http)$|[-_](server|api)$/.test(basename(main)));
  const [only, another] = named !== undefined ? [named || '.'] : new Set(servers.length > 0 ? servers : mains);
  return only && !another ? only.replace(/^(?!\.)/, './') : undefined;
}

function sourcesOf(folder: Folder): string[] {
  return folder.find('**/*.go').filter((file) => !file.endsWith('_test.go'));
}
