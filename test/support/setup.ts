import * as fc from 'fast-check';

fc.configureGlobal({ seed: 25, numRuns: 200 });

// Code that runs in the test's own process must not see the caller's services, keys or proxies.
for (const name of Object.keys(process.env)) {
  if (/^(WARDEN_|PG|DATABASE_URL$|OPENROUTER_)|_proxy$/i.test(name)) delete process.env[name];
}
