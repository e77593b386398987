package registry_test

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

// absent defines a contract whose image no engine or registry is asked for beyond this machine's.
func absent(name, abi string) object {
	return object{"name": name, "image": "indenture.local/absent:1", "image_hash": strings.Repeat("AB", 32),
		"abi": jsonx.Raw(abi)}
}

func lifeCycle(w *world) {
	const path = "/v1/contracts/tally"
	single, doubled := unruly.Image(w, unruly.SDK), unruly.Image(w, unruly.Doubled)
	owner := w.developer("olga")
	add := func(query string) *stacktest.Response {
		return w.admin.Post("/v1/calls/tally/add?wait=60s"+query, `{"key":"n"}`)
	}

	created := owner.Post("/v1/contracts?wait=60s",
		object{"name": "tally", "image": single.Reference, "init": object{"key": "start"}}).Want(http.StatusCreated)
	w.has(created, "owner", "olga", "version", "1", "image_hash", single.Hash, "policy", "any", "protocol_version", "1",
		"abi", string(single.ABI))
	w.has(owner.Get("/v1/transactions/"+created.Field("transaction_id")), "transaction_type", "103", "actions.1.action",
		"init", "actions.1.args.key", "start")
	w.has(add("&version=1"), "result", "1", "transaction_type", "104", "type", "105")

	w.refused(w.admin.Do(http.MethodPut, path, object{"image": doubled.Reference}), http.StatusForbidden, "not_owner",
		"olga")
	w.refused(w.developer("oscar").Post(path+"/disable", nil), http.StatusForbidden, "not_owner")
	updated := w.has(owner.Do(http.MethodPut, path, object{"image": doubled.Reference}), "version", "2", "image_hash",
		doubled.Hash, "warnings", "")
	w.has(owner.Get("/v1/transactions/"+updated.Field("transaction_id")), "transaction_type", "107")
	w.refused(add("&version=1"), http.StatusConflict, "version_mismatch", "version 2")
	w.has(add("&version=2"), "result", "3", "actions.0.version", "2")

	const broke = `["action add: args/text is now required"]`
	stricter := object{
		"abi": jsonx.Raw(bytes.Replace(single.ABI, []byte(`["key"]`), []byte(`["key","text"]`), 1)), "if_version": 2,
	}
	w.has(owner.Do(http.MethodPut, path+"?prepare=true", stricter), "warnings", broke)
	w.refused(owner.Do(http.MethodPut, path, stricter), http.StatusConflict, "breaking_change",
		"args/text is now required")
	w.has(owner.Do(http.MethodPut, path+"?allow_breaking=true", stricter), "version", "3", "warnings", broke,
		"image_hash", doubled.Hash)
	w.refused(owner.Do(http.MethodPut, path, stricter), http.StatusConflict, "version_mismatch")
	w.refused(add(""), http.StatusBadRequest, "invalid_args", "text")
	w.has(owner.Get(path+"/versions/3"), "warnings", broke)
	w.has(owner.Get(path+"/versions/1"), "abi", string(single.ABI), "transaction_id", created.Field("transaction_id"))
	w.refused(owner.Get(path+"/versions/4"), http.StatusNotFound, "unknown_version", "1 to 3")

	disabled := w.has(owner.Post(path+"/disable", nil), "disabled", "true")
	w.has(owner.Get("/v1/transactions/"+disabled.Field("transaction_id")), "transaction_type", "106")
	w.refused(add(""), http.StatusConflict, "contract_disabled")
	w.has(owner.Get("/v1/state/tally/n"), "value", "3")
	w.lists(owner, "/v1/contracts?disabled=true", "name", "tally")

	w.has(owner.Do(http.MethodPut, path, object{"image": single.Reference, "enable": true}), "disabled", "false")
	w.has(add(""), "result", "4")
	w.lists(owner, path+"/versions?limit=3", "image_hash", single.Hash, doubled.Hash, doubled.Hash, single.Hash)

	// What GET shows can be edited and sent back.
	var shown map[string]jsonx.Raw
	owner.Get(path).Decode(&shown)
	shown["signed_only"] = jsonx.Raw("true")
	w.has(owner.Do(http.MethodPut, path, shown), "version", "5", "signed_only", "true")
	w.refused(owner.Do(http.MethodPut, path, shown), http.StatusConflict, "version_mismatch")
	w.refused(add(""), http.StatusForbidden, "signature_required")
	owner.Get(path).Decode(&shown)
	shown["name"], shown["init"] = jsonx.Raw(`"tally-copy"`), jsonx.Raw(`{"key":"start"}`)
	w.refused(w.admin.Post("/v1/contracts", shown), http.StatusBadRequest, "invalid_request", "owner")
	w.has(owner.Post("/v1/contracts?wait=60s", shown).Want(http.StatusCreated), "version", "1", "image_hash",
		single.Hash)
	shown = nil
	owner.Get(path).Decode(&shown)
	shown["image"] = jsonx.MustMarshal(doubled.Reference)
	w.refused(owner.Do(http.MethodPut, path, shown), http.StatusUnprocessableEntity, "image_hash_mismatch",
		doubled.Hash)

	w.refused(owner.Post("/v1/contracts",
		object{"name": "swapped", "image": single.Reference, "image_hash": strings.Repeat("ab", 32)}),
		http.StatusUnprocessableEntity, "image_hash_mismatch", single.Hash)
	w.refused(owner.Post("/v1/contracts", object{"name": "missing", "image": "indenture.local/absent:1"}),
		http.StatusUnprocessableEntity, "image_not_found")
}

func disabledByAnAdmin(w *world) {
	const path = "/v1/contracts/thief"
	owner := w.developer("theo")
	owner.Post("/v1/contracts", absent("thief", `{"abi":1}`)).Want(http.StatusCreated)
	w.admin.Post(path+"/disable", `{"reason":"it steals"}`).Want(http.StatusOK)
	shown := w.has(owner.Get(path), "disabled", "true", "disabled_by", "admin", "disabled_reason", "it steals")
	w.has(owner.Get("/v1/contracts?owner=theo"), "items.0.disabled_by", "admin")
	w.refused(owner.Post(path+"/enable", nil), http.StatusForbidden, "disabled_by_admin")
	w.refused(owner.Do(http.MethodPut, path, `{"enable":true}`), http.StatusForbidden, "disabled_by_admin")
	w.has(owner.Do(http.MethodPut, path, shown.Body), "version", "2", "disabled_by", "admin")
	w.has(w.admin.Post(path+"/enable", nil), "disabled", "false", "disabled_by", "", "version", "2")
}

func refusedDefinitions(w *world) {
	with := func(member string, value any) object {
		definition := absent("refused", `{"abi":1}`)
		definition[member] = value
		return definition
	}
	create := func(definition object) *stacktest.Response { return w.admin.Post("/v1/contracts", definition) }
	w.refused(w.admin.CreateAccount("no-role").Post("/v1/contracts", with("name", "refused")), http.StatusForbidden,
		"missing_role", "contract_developer")
	w.refused(create(with("protocol_version", 2)), http.StatusBadRequest, "unsupported_protocol", "version 1")
	w.refused(create(with("image", "")), http.StatusBadRequest, "invalid_request", "image")
	w.refused(create(with("image", "two words")), http.StatusBadRequest, "invalid_image")
	w.refused(create(with("image_hash", "ab")), http.StatusBadRequest, "invalid_image", "image_hash")
	w.refused(create(with("abi", jsonx.Raw(`{"abi":1,"actions":{"a":{"args":{"$ref":"other.json"}}}}`))),
		http.StatusBadRequest, "invalid_abi", "$ref")
	w.refused(create(with("abi", "{}")), http.StatusBadRequest, "invalid_abi")
	w.refused(create(with("policy", "all")), http.StatusBadRequest, "invalid_args", "majority")
	w.refused(create(with("policy", "majority")), http.StatusConflict, "policy_unmeetable", "validators")
	w.refused(create(with("init", object{"a": 1})), http.StatusBadRequest, "invalid_args", "init")
	w.refused(create(with("name", "admin")), http.StatusConflict, "name_taken")
	w.refused(w.admin.Get("/v1/contracts/refused"), http.StatusNotFound, "unknown_contract")
}

func ownSpecification(w *world) {
	const abi = `{"abi":1,"description":"Bäume","actions":{
		"plant":{"args":{"$ref":"#/$defs/tree","$defs":{"tree":{"type":"object","required":["name"],"properties":{"below":{"type":"array","items":{"$ref":"#/$defs/tree"}}}}}}},
		"count":{"query":true,"result":{"type":"integer"}}},"events":{"planted":{}}}`
	created := w.admin.Post("/v1/contracts", absent("forest", abi)).Want(http.StatusCreated)
	if !strings.Contains(created.Field("warnings.0"), "could not be checked") {
		w.Errorf("no warning of the image: %s", created.Body)
	}
	w.admin.Do(http.MethodPut, "/v1/contracts/forest", `{"abi":{"abi":1},"allow_breaking":true}`).Want(http.StatusOK)
	w.has(w.admin.Get("/v1/contracts/forest/openapi.json"), "info.version", "2", "paths", "{}")

	first := w.has(w.admin.Get("/v1/contracts/forest/openapi.json?version=1"), "info.description", "Bäume")
	var routes struct {
		Paths object `json:"paths"`
	}
	first.Decode(&routes)
	if !slices.Equal(slices.Sorted(maps.Keys(routes.Paths)),
		[]string{"/v1/calls/forest/plant", "/v1/queries/forest/count"}) {
		w.Errorf("routes: %s", first.Field("paths"))
	}
	args := w.schemaAt(first, "/paths/~1v1~1calls~1forest~1plant/post/requestBody")
	w.must(args.Validate(object{"name": "oak", "below": []any{object{"name": "fern"}}}))
	if args.Validate(object{"name": "oak", "below": []any{object{}}}) == nil {
		w.Error("a schema that refers to itself lost its rules on the way into the document")
	}

	// An OpenAPI tool reads token's, and the ledger answers as it says.
	token := w.admin.Get("/v1/contracts/token/openapi.json")
	loaded, err := openapi3.NewLoader().LoadFromData(token.Body)
	w.must(err)
	w.must(loaded.Validate(w.Context()))
	conforms := func(route, args string) {
		var answer any
		w.admin.Post(route, args).Want(http.StatusOK).Decode(&answer)
		w.must(w.schemaAt(token, "/paths/"+strings.ReplaceAll(route, "/", "~1")+"/post/responses/200").Validate(answer))
	}
	conforms("/v1/calls/token/create", `{"symbol":"DOC","decimals":0}`)
	conforms("/v1/queries/token/supply", `{"symbol":"DOC"}`)
}

// schemaAt compiles the schema of a request or a response in an OpenAPI document.
func (w *world) schemaAt(response *stacktest.Response, pointer string) *jsonschema.Schema {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(response.Body))
	w.must(err)
	compiler := jsonschema.NewCompiler()
	w.must(compiler.AddResource("test:///openapi", document))
	schema, err := compiler.Compile("test:///openapi#" + pointer + "/content/application~1json/schema")
	w.must(err)
	return schema
}
