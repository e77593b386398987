package registry_test

import "net/http"

// imageHosts names an image for which no host is ever asked.
func imageHosts(w *world) {
	const path = "/v1/contracts?prepare=true"
	contract := object{"name": "hosted", "image": "indenture.local/absent:1"}
	writer := w.developer("hosea")
	reader := w.as(writer.Post("/v1/accounts/hosea/keys", `{"read_only":true}`).Want(http.StatusCreated).
		Field("api_key"))
	w.refused(reader.Post(path, contract), http.StatusForbidden, "read_only_key")
	w.has(reader.Post(path, absent("hosted", `{"abi":1}`)), "warnings.0",
		"the image was not checked, since this key is read-only")
}
