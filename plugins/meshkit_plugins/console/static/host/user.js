// Who is signed in. The host refuses what they may not do; this only says so beforehand.

import { call, token } from "./http.js";
import { query } from "./queries.js";

export const user = () =>
  query(`user ${token.get()}`, () => call("get", "/v1/identity", {}), "once");

/** @param {Permission} permission */
export const may = (permission) => user().data?.permissions.includes(permission) ?? false;
