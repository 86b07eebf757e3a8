const NO_RATE_LIMIT = '1000000000';

export const ON_LOOPBACK = ['--listen', '127.0.0.1:0', '--share-existing', '--rate-limit', NO_RATE_LIMIT];
export const adminCalled = (user) => ['--user', user, '--workspace', 'team', '--role', 'admin'];

/** Serves the home on a free loopback port, and gives its `url` and an admin's `token`. */
export async function enableHttp(home) {
  const { url } = (await home.cli(['http', 'enable', ...ON_LOOPBACK])).data;
  return { url, token: (await home.cli(['token', 'create', ...adminCalled('bench')])).data.token };
}
