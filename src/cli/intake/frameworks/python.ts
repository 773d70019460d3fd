// What Python's frameworks share, and the commands of FastAPI and Flask.

import { type Database, engineOfUrl, literal } from './database.ts';
import type { Folder } from './folder.ts';

export const PYTHON_MANIFESTS = '{pyproject.toml,requirements*.txt,requirements*.in,Pipfile,setup.py}';
export const PYTHON_TOOLS = ['.venv/bin', 'venv/bin'];
const MODULES = '{main,app,api,server,asgi,wsgi,application}.py';
const SETTINGS = '{config,settings,database,db}.py';

/** Poetry and Pipenv keep their environments outside the project. Other tools' are put on PATH. */
export function python(folder: Folder, command: string): string {
  const has = (file: string): boolean => folder.has(file) || folder.root.has(file);
  if (has('.venv/bin/python3') || has('venv/bin/python3')) return command;
  return `${has('poetry.lock') ? 'poetry run ' : has('Pipfile.lock') ? 'pipenv run ' : ''}${command}`;
}

export function requirementsOf(folder: Folder): string {
  return folder
    .find(PYTHON_MANIFESTS, 'requirements/*.txt')
    .map((file) => folder.text(file))
    .join('\n');
}

export function startOfFastApi(folder: Folder): string | undefined {
  const app = applicationIn(folder, 'FastAPI');
  const place =
    app?.startsWith('src.') && !folder.has('src/__init__.py') && folder.find('src/*/__init__.py').length > 0;
  const target = place ? `--app-dir src ${app?.slice('src.'.length)}` : app;
  return target && python(folder, `uvicorn ${target} --host 127.0.0.1 --port "$PORT"`);
}

export function migrationOfFastApi(folder: Folder): string | undefined {
  // A script that migrates before the start usually makes the first user too.
  const [script] = folder
    .find('scripts/prestart.sh', 'prestart.sh')
    .filter((file) => /alembic/.test(folder.text(file)));
  if (script) return python(folder, `bash ${script}`);
  return folder.has('alembic.ini') ? python(folder, 'alembic upgrade head') : undefined;
}

/** Flask finds its app by itself in `app.py`, in `wsgi.py` and through `.flaskenv`. */
export function flask(folder: Folder, words: string): string | undefined {
  if (folder.find('{app.py,wsgi.py,.flaskenv}').length > 0) return python(folder, `flask ${words}`);
  const app = applicationIn(folder, 'Flask');
  return app && python(folder, `flask --app ${app} ${words}`);
}

/** Finds the address that the app's settings fall back to, and the variable that they read first. */
export function pythonDatabase(folder: Folder): Database | undefined {
  const found = folder.find(SETTINGS, `*/${SETTINGS}`, `*/*/${SETTINGS}`).flatMap((file) => {
    const text = /^tests?\//.test(file) ? '' : folder.text(file).replace(/^\s*#.*/gm, '');
    const urls = (text.match(/(?<=['"])[\w+]+:\/\/[^'"{]*(?=['"])/g) ?? []).filter((url) => !url.endsWith('://'));
    const url = urls.find(engineOfUrl);
    const variable = /(?:environ(?:\.get)?|getenv)[([]['"](\w*(?:DATABASE|DB)_UR[LI])/.exec(text)?.[1];
    return url ? { engine: engineOfUrl(url), url: literal(url), variable, from: folder.pathOf(file) } : [];
  });
  return found[0];
}

/** Returns the one place where the project makes its application, as `module:name`. */
function applicationIn(folder: Folder, kind: string): string | undefined {
  const making = new RegExp(`^(\\w+)(?:: *\\w+)? *= *(?:\\w+\\.)?(?:${kind}|\\w*_app(?:lication)?)\\(`, 'gm');
  for (const glob of [MODULES, `*/${MODULES}`, `*/*/${MODULES}`]) {
    const found = folder.find(glob).flatMap((file) => {
      const text = /^tests?\//.test(file) ? '' : folder.text(file);
      const names = Array.from(text.matchAll(making), ([, name]) => name);
      // A module may mount other applications on its main one.
      const main = names.includes('app') ? ['app'] : names;
      return main.map((name) => `${file.replace(/\.py$/, '').replaceAll('/', '.')}:${name}`);
    });
    if (found.length > 0) return found.length === 1 && /^[\w.:]+$/.test(found[0] ?? '') ? found[0] : undefined;
  }
  return undefined;
}
