import { BUILD } from '../../../../protocol/build.ts';
import { METHODS, type MethodName } from '../../../../protocol/methods.ts';
import { MAX_TRANSFER_BYTES } from '../../body.ts';
import { PARCEL_TYPE, unpack } from '../../parcel.ts';
import { openApiDocument } from '../openapi.ts';
import { json, parcel } from '../replies.ts';
import { over, type Route } from '../route.ts';
import { SERVER_ROUTES } from './servers.ts';
import { SKILL_FILE_ROUTES } from './skill-files.ts';
import { SKILL_ROUTES } from './skills.ts';

/** Every operation that is not bound to the daemon's own machine. `--remote` goes through these. */
const OPERATION_ROUTES = (Object.keys(METHODS) as MethodName[])
  .filter((name) => METHODS[name].access !== 'local')
  .map(
    (name): Route => ({
      verb: 'POST',
      path: `/v1/call/${name}`,
      summary: `Call the operation ${name}`,
      via: 'remote',
      ...over(name),
      ...(name === 'registry.write' && { rawType: PARCEL_TYPE, maxBodyBytes: MAX_TRANSFER_BYTES }),
      run: async ({ call, input, bytes }) => parcel(await call(name, bytes ? unpack(bytes) : input)),
    }),
  );

let document: object | undefined;

export const ROUTES: Route[] = [
  ...SKILL_ROUTES,
  ...SKILL_FILE_ROUTES,
  ...SERVER_ROUTES,
  ...OPERATION_ROUTES,
  {
    verb: 'GET',
    path: '/v1/me',
    summary: "Tell the token's user, role and workspaces",
    result: 'Identity',
    role: 'read',
    run({ holder }) {
      const { user, role, workspaces } = holder.token;
      return json({ user, role, workspaces, libraryId: holder.libraryId, version: BUILD.version });
    },
  },
  {
    verb: 'GET',
    path: '/openapi.json',
    summary: 'Get this document',
    role: 'read',
    run() {
      document ??= openApiDocument(ROUTES);
      return json(document);
    },
  },
];
