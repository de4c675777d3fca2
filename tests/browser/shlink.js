// Shlink's own dashboard, pointed at the server that the page's body names.
import { ShlinkApiClient } from "@shlinkio/shlink-js-sdk";
import { FetchHttpClient } from "@shlinkio/shlink-js-sdk/fetch";
import { ShlinkWebComponent } from "@shlinkio/shlink-web-component";
import { createElement } from "react";
import { createRoot } from "react-dom/client";

const { base, key } = document.body.dataset;
const apiClient = new ShlinkApiClient(new FetchHttpClient(), { baseUrl: base, apiKey: key });
apiClient.health().then(({ version }) => {
  const component = createElement(ShlinkWebComponent, { apiClient, serverVersion: version });
  createRoot(document.querySelector("#root")).render(component);
});
