import { project } from './project.ts';

/** Makes a project that is a git checkout, with these files committed. */
export async function checkout(files) {
  const home = project({ '../../.gitconfig': '[user]\nname = test\nemail = test@example.com', ...files });
  const commit = async () =>
    (await home.shell('git add . && git commit -qm change --allow-empty && git rev-parse HEAD')).stdout.trim();
  await home.shell('git init -q -b main');
  return { ...home, commit, first: await commit() };
}
