// An OpenID provider on loopback, with its own login pages: provider.mjs PORT CLIENT_JSON.
// Tokens last a few seconds, and each grant is printed.
import { createRequire } from "node:module";

const { default: Provider } = await import(createRequire(`${process.env.MODULES}/`).resolve("oidc-provider"));
const [port, client] = process.argv.slice(2);
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ ...JSON.parse(client), grant_types: ["authorization_code", "refresh_token"] }],
  claims: { openid: ["sub"], email: ["email"] },
  conformIdTokenClaims: false,
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, email: `${sub}@example.com` }) }),
  issueRefreshToken: () => true,
  pkce: { required: () => true },
  ttl: { AccessToken: 8, IdToken: 8 },
});
provider.on("grant.success", (context) => console.log(`granted ${context.oidc.params.grant_type}`));
provider.listen(Number(port), "127.0.0.1");
