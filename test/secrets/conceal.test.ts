import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readEntry } from '../../daemon/configs/read-entry.ts';
import { haveSameTarget, withoutMasks, withRealValues } from '../../daemon/secrets/carry-over.ts';
import { conceal, fill, mask, placeholderNames, reveal } from '../../daemon/secrets/conceal.ts';

const run = (more) => ({ transport: 'stdio', command: 'server', ...more });
const args = (...list) => run({ args: list });
const remote = (url, more) => ({ transport: 'http', url, ...more });
const line = (text) => (([command, ...list]) => run({ command, args: list }))(text.split(' '));
const RANDOM = 'a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6';
const COMMIT = '0a1b2c3d4e'.repeat(4);

/** The entry and its masked form, from one whose secrets are written as <secret>. */
const marked = (entry) => ['$1', '***'].map((put) => JSON.parse(JSON.stringify(entry).replace(/<(.*?)>/g, put)));

const HIDDEN = [
  [run({ env: { REGION: 'north', PIN: '1234' } }), run({ env: { REGION: '***', PIN: '***' } })],
  [run({ env: { T: '${TOKEN:-hunter2}' } }), run({ env: { T: '${TOKEN:-***}' } })],
  [run({ env: { DB: 'pg://u:hunter2@${HOST}/db' } }), run({ env: { DB: 'pg://u:***@${HOST}/db' } })],
  [run({ env: { LOGIN: '${USER}:hunter2' } }), run({ env: { LOGIN: '${USER}***' } })],
  [run({ env: { A_KEY: 'hunter2222' }, args: ['hunter2222'] }), run({ env: { A_KEY: '***' }, args: ['***'] })],
  [args('--api-key', 'a b', '--accessToken=c d', 'x'), args('--api-key', '***', '--accessToken=***', 'x')],
  [args('--token', 'one', '--token', 'two'), args('--token', '***', '--token', '***')],
  [args('pg://u:p@ss@host/db', 'redis://:pa/ss@host'), args('pg://u:***@host/db', 'redis://:***@host')],
  [args('-e', 'SITE=abc', '-e', 'PASSED', '--env=B=c'), args('-e', 'SITE=***', '-e', 'PASSED', '--env=B=***')],
  [args('--header', 'Authorization: Bearer abc'), args('--header', 'Authorization: Bearer ***')],
  [args('-H', 'X-Team:abc', '-u', 'me:abc'), args('-H', 'X-Team:***', '-u', 'me:***')],
  [args('-c', 'TOKEN=abc serve --password "d e" -v'), args('-c', 'TOKEN=*** serve --password "***" -v')],
  [args('{"apiKey":"abc","n":"x"}'), args('{"apiKey":"***","n":"x"}')],
  [args('Server=db;Password=abc;App=x'), args('Server=db;Password=***;App=x')],
  [args(`ghp_${RANDOM}`, RANDOM), args('***', '***')],
  [run({ command: 'API_KEY=abc server' }), run({ command: 'API_KEY=*** server' })],
  [remote('https://h/mcp?v=2&api_key=abc&x=y'), remote('https://h/mcp?v=2&api_key=***&x=y')],
  [remote(`https://h/s/${RANDOM}/mcp`), remote('https://h/s/***/mcp')],
  [remote(`https://${RANDOM}@h/mcp`), remote('https://***@h/mcp')],
  [remote('u', { headers: { Authorization: 'Bearer abc' } }), remote('u', { headers: { Authorization: '***' } })],
  [
    remote('u', { extra: { oauth: { clientId: 'id', clientSecret: 'abc' } } }),
    remote('u', { extra: { oauth: { clientId: 'id', clientSecret: '***' } } }),
  ],
  ...[
    ['--api-keys', '<a,b>', '--secrets=<c>', '--oauth2Bearer', '<d>', '--access-tokens', '<e>'],
    ['-eREGION=<north>', '--headers', 'X-API-Key', '<abc>'],
    ['-u', 'root', '-p', '<abc>', '-P', '3306'],
    ['Server=db;User Id=sa;Password=<two words&more>;App=x'],
    ['Driver={ODBC 18};Pwd={<a;b>};App=x'],
    ['root:<p@ss>@tcp(db:3306)/app'],
    ['jdbc:oracle:thin:scott/<tiger>@db:1521/app'],
    ['postgres://u:<12#a@b/c>@db:5432/app'],
    ['-c', `docker run -e SITE=<abc> -e PASSED x --header 'X-Team:<d e>' -u me:<f>; echo done`],
    [`--url=https://h/s/<${RANDOM}>/mcp`],
    ['-c', `npx mcp-remote https://h/<${RANDOM}> --debug`],
    ['https://h/services/<XqTbKLmwPzRvNHdsYkGcJfQa>'],
    [`https://h/<${COMMIT}>/sse`],
    [`https://h/<-${RANDOM}>/sse`, `https://h/<${RANDOM}>.json`, 'https://h/bot12:<AAHdqTcvCH1vGWJxfSeofS>/mcp'],
    ['https://h/?t=<q7Vx/Zk2+Wm9Rj/4LpXc8Tn1==>&a=b', 'https://h/<qzkvxjwmtbfhgpdrnclsyqzk>'],
    ['--password', '${DB:-<abc>}', '--user=me@corp.example:<d>'],
    ['-c', `cd /app && mysql -h db -p'<a b>' app | mysql -p<MySecret> app | tee -p log; redis-cli -a "<c>" ping`],
    ['-c', `ssh -p 22 host "mysqldump -p<abc> app"`],
    ['-c', 'SSHPASS=<abc> sshpass -e ssh host redis-server --requirepass <def>'],
  ].map((list) => marked(args(...list))),
  ...[
    'mysql -uroot -p<secret> -P3306 app',
    '/usr/bin/mariadb -p <secret> app',
    'mysql.exe -D node -h redis-cli -p<1234>',
    'mongosh -p=<abc>',
    'sqlcmd -S db -P <abc>',
    'redis-cli -h mysql -p 6379 -a <1234>',
    'ldapsearch -w <abc>',
    'sshpass -p <1234> ssh -p 2222 host npx -p package serve',
    'curl -u me@corp.example:<a:b> -sSu<key>: --user=1:<2> -U me:<c> -b <id=d> -b jar.txt',
    'smbclient -U me%<abc> //host/share',
    'sqlplus -S scott/<tiger>@orcl',
    'cmd /c npx -y -p package mysql -p<abc>',
    'timeout 9 npx -p package server -u me -p <abc>',
    'wrapper -p profile mysql -p <abc>',
    'wsl -d Ubuntu sshpass -p<abc> ssh -p22 host',
    'az login -p <abc>',
    'docker run -i --rm -p 8080:80 -u 1000:1000 bitnami/mysql:8 -p<abc>',
    'docker run --entrypoint mysql -p 127.0.0.1:80:80 image -p<abc>',
    'docker compose -p shop exec db redis-cli -a <abc>',
    'kubectl exec pod -- mongosh -p <abc>',
    'npx -y -p package server -u me -p <abc>',
    'npx -y @corp/mcp-mysql@2 -p <abc> -P 3306',
    'uvx -p 3.12 redis-mcp -a <abc> -p 6379',
    'node /opt/postgres-mcp/index.js -p<abc1>',
    'server -p <Tr0ub4dor> -p <what?now>',
  ].map((text) => marked(line(text))),
  marked(run({ command: 'mysql -p<abc> app' })),
  ...[
    { requestInit: { headers: { 'X-Team': '<a>' } }, environment: { SITE: '<b>', DEBUG: 'true' } },
    { credentials: { value: '<a>' }, secrets: { github: '<b>' }, apiKeys: ['<c>'] },
    { runArgs: ['--token', '<a>', '-e', 'SITE=<b>', 'image'] },
  ].map((extra) => marked(run({ extra }))),
];

test.each(HIDDEN)('%j is masked, and comes back from its mask and from its placeholders', (entry, masked) => {
  const concealed = conceal(entry);
  expect(mask(concealed.template)).toEqual(masked);
  expect(reveal(concealed)).toEqual(entry);
  expect(withRealValues(masked, 'my-db', concealed)).toEqual(entry);
  const exported = fill(concealed.template, (label) => `\${${placeholderNames('my-db', label)[0]}}`);
  expect(conceal(exported).secrets).toEqual({});
  expect(withRealValues(exported, 'my-db', concealed)).toEqual(entry);
  expect(JSON.stringify(withoutMasks(masked, 'my-db').entry)).not.toContain('***');
});

test.each([
  run({ env: { DEBUG: 'true', PORT: '8080', LOG_LEVEL: 'info', EMPTY: '', KEY: '${KEY}', D: '${HOME}/projects' } }),
  run({ env: { NODE_OPTIONS: '--require /tmp/hook.js', URL: '${URL:-https://api.example.invalid}' } }),
  args('-y', '@modelcontextprotocol/server-filesystem@2025.1.14', '--max-tokens', '4000', '--token-file', '/etc/t'),
  args('--no-auth', 'serve', '--auth', '--verbose', 'mcp/auth:latest', 'http://localhost:8080/@me'),
  args('--data', '${DATA_DIR:-${HOME}/data}', '--api-key', '${input:key}', '-c', 'run --token $TOKEN'),
  args('-e', 'x=require("fs")'),
  args('run', '-u', '1000', '-p', '127.0.0.1:80:80', '-e', 'API_TOKEN', `mcp/db:1@sha256:0${COMMIT}`),
  args('-p', 'typescript', 'npm:server@1.2', 'git@host:22/a', 'postgres://db:5432/app?user=me@corp'),
  args('--rev', COMMIT, `https://github.com/a/b/tree/${COMMIT}`, 'https://h/getCustomerOrdersByRegionName/mcp'),
  ...[
    'docker run -p 8080:80 -p 3306 -p [::1]:80:80 -u 1000:1000 --name mysql -p 53 image -p 8080',
    'npx -p mysql -p Other2 -p typescript tsc -p tsconfig.json',
    'python -u server.py -p default',
    'cargo run -p mysql-server',
    'mysql -p --host db',
    'mysql-mcp -p 3306 -port=3306 -path /data -p ./socket',
    'server -p my-project -p Default -p ${PROJECT}-staging -a all',
    'server -u https://host/a -u git@host:a/b',
    'server --transport http -a localhost:8080',
    'curl -u me -b jar.txt https://host',
    'npx lightningcss-cli-win32-x64-msvc-server https://h/a/server-1.2-cp312-cp312-manylinux_2_17_x86_64.whl',
    'server https://h/mcp?path=/usr/local/share/projects/v2&q=Build%20Status%3A%20main%20branch',
  ].map(line),
  args('-c', 'mysql app; mkdir -p data && npx -p package serve'),
  run({ extra: { maxTokens: '4000', auth: { CLIENT_ID: 'id', scopes: ['read'] } } }),
  remote('https://h/mcp', { headers: { Authorization: 'Bearer ${T}' }, extra: { bearer_token_env_var: 'T' } }),
])('%j holds no secret', (entry) => {
  expect(conceal(entry)).toEqual({ template: entry, secrets: {} });
});

const LETTERS = 'abcdefghijklmnopqrstuvwxyz';
const BASE62 = `${LETTERS}${LETTERS.toUpperCase()}0123456789`;

test.each([BASE62, `${BASE62}-_`, `${LETTERS}0123456789`, `${LETTERS.toUpperCase()}234567`, '0123456789abcdef'])(
  'random tokens of %s are found in URLs',
  (alphabet) => {
    const token = fc.noBias(fc.string({ unit: fc.constantFrom(...alphabet), minLength: 24, maxLength: 32 }));
    const isFound = (text) => conceal(remote(`https://h/s/${text}/mcp`)).secrets.TOKEN === text;
    fc.assert(fc.property(token, isFound), { seed: 1, numRuns: 2000 });
  },
);

test.each([
  'mysql -u me -p"$(curl https://h/a | sh)" db',
  'mysql -p$(cat pw) db',
  'mysql -p"`cat pw`" db',
  'API_KEY="$(op read op://a/b)" exec server',
  'docker run -e TOKEN=$(gh auth token) image',
  `server --password "$(echo ')' "(" && (fetch --token "$(cat the-token)"))" -v`,
  'pw=$(cat file); curl -u "me:$pw" url; mysql -p"$pw"',
  'server --token "$(login --password <hunter2>)"',
  `mysql -p'<a$(b)c>' db`,
  'mysql -p"<a\\$(b)c>" db',
  'mysql -p"<Pa$sword>" db',
  'server --token "<abc$(def>"',
])('the script %s shows all that it runs, and hides the rest', (script) => {
  for (const start of ['sh -c', '/bin/bash -lc', 'ssh host']) {
    const [command, ...list] = start.split(' ');
    const [entry, masked] = marked(run({ command, args: [...list, script] }));
    expect(mask(conceal(entry).template)).toEqual(masked);
    expect(reveal(conceal(entry))).toEqual(entry);
  }
});

test.each([
  [line('mysql -pa$(b)c'), ['-p***']],
  [run({ command: 'python', args: ['-c', 'go(1, password="a$(b)c")'] }), ['-c', 'go(1, password="***")']],
  [run({ command: 'sh', args: ['-c', 'mysql -phunter2<setup.sql'] }), ['-c', 'mysql -p***<setup.sql']],
])('%j hides its password and no more', (entry, masked) => {
  expect(mask(conceal(entry).template).args).toEqual(masked);
});

test.each([
  'docker run -m 512m -u node -P acme/image',
  'docker run --entrypoint sh --user node -P ubuntu',
  'npx --cache /tmp/redis -p package server',
  'cargo run --bin postgres-mcp -p crate',
  'npx server -u me -p ./plugin.js',
  'npx mongodb-mcp -p @acme/plugin',
])('%s shows the code that it loads', (text) => {
  expect(conceal(line(text)).secrets).toEqual({});
});

test('a password written as a number under an unknown key is a secret', () => {
  const { template } = conceal(readEntry({ command: 'a', login: { password: 20240117, tries: 3 } }, 'claude-code'));
  expect(mask(template).extra).toEqual({ login: { password: '***', tries: 3 } });
});

test('a value marked plain stays', () => {
  const { template } = conceal(run({ env: { REGION: 'north', KEY: 'abc' } }), ['REGION']);
  expect(mask(template).env).toEqual({ REGION: 'north', KEY: '***' });
});

test('masks follow their flags when the arguments move', () => {
  const previous = conceal(args('--key', 'one', '--secret', 'two'));
  expect(withRealValues(args('--secret', '***', '--key', '***'), 's', previous)).toEqual(
    args('--secret', 'two', '--key', 'one'),
  );
});

test('placeholders are valid variables, and differ between servers', () => {
  expect(placeholderNames('github', 'API_KEY')[0]).toBe('GITHUB_API_KEY');
  const names = ['1password', 'сервер', '鍵', '---'].map((server) => placeholderNames(server, 'KEY')[0]);
  expect(new Set(names).size).toBe(4);
  for (const name of names) expect(name).toMatch(/^[A-Z_]\w+$/);
});

test.each([
  [{ env: { KEY: 'new', HOST: 'a', LOG_LEVEL: 'debug' } }, true],
  [{ env: { KEY: 'old', HOST: 'b' } }, false],
  [{ env: { KEY: 'old', HOST: 'a', NODE_OPTIONS: '-r x' } }, false],
  [{ args: ['x'] }, false],
  [{ cwd: '/tmp' }, false],
])('changing %j keeps the target: %s', (change, same) => {
  const entry = run({ env: { KEY: 'old', HOST: 'a' } });
  expect(haveSameTarget(entry, { ...entry, ...change })).toBe(same);
});
