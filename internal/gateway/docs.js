/* global SwaggerUIBundle */
const ui = SwaggerUIBundle({
  url: "/openapi.yaml",
  dom_id: "#docs",
  deepLinking: true,
  tryItOutEnabled: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
  // A tab that comes from the dashboard is signed in already.
  onComplete() {
    const key = sessionStorage.getItem("indenture.key");
    if (key) ui.preauthorizeApiKey("key", key);
  },
});
