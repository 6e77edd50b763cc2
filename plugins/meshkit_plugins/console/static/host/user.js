// Who is signed in. The host refuses what they may not do; this only says so beforehand.

import { read } from "./queries.js";

export const user = () => read("/v1/identity", {}, "once");

/** @param {Permission} permission */
export const may = (permission) => user().data?.permissions.includes(permission) ?? false;
