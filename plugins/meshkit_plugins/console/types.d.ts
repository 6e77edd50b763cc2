// Types that every module shares. Those of the wire come from the host's OpenAPI document.
import type { components, paths } from "#openapi";

type Json<Message> = Message extends { content: { "application/json": infer Body } } ? Body : never;
type Given<Part> = [NonNullable<Part>] extends [never] ? unknown : NonNullable<Part>;
type Operation<M extends Method, P extends keyof paths> = NonNullable<paths[P][M]>;

declare global {
  type Wire = components["schemas"];
  type Permission = Wire["Permission"];
  type Method = "get" | "post" | "put" | "patch" | "delete";
  type Route<M extends Method> = {
    [P in keyof paths]: [Operation<M, P>] extends [never] ? never : P;
  }[keyof paths];
  /** A route's path and query parameters, in one object. */
  type Params<M extends Method, P extends keyof paths> = Given<
    Operation<M, P>["parameters"]["path"]
  > &
    Given<Operation<M, P>["parameters"]["query"]>;
  type Sent<M extends Method, P extends keyof paths> = Json<Operation<M, P>["requestBody"]>;
  type Reply<M extends Method, P extends keyof paths> = Json<
    Operation<M, P>["responses"][keyof Operation<M, P>["responses"] & (200 | 201)]
  >;

  // biome-ignore lint/suspicious/noExplicitAny: an attribute, a handler or a hook
  type Props = Record<string, any>;
  type Tag = { name: string; props: Props; children: View[] };
  type View = Tag | string | number | false | null | undefined | View[];

  interface Window {
    trustedTypes?: { createPolicy<Rules>(name: string, rules: Rules): Rules };
  }
}
