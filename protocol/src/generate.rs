//! Generates the JSON Schema and the TypeScript types, and checks the committed copies.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};
use ts_rs::{Config, TS, TypeVisitor};

use crate::{Changed, ClientOptions, ErrorData, PROTOCOL_VERSION, ServerDetails, methods};

pub(crate) struct Catalogue {
    config: Config,
    schemas: SchemaGenerator,
    methods: Map<String, Value>,
    declarations: BTreeMap<String, String>,
    signatures: String,
}

impl Catalogue {
    fn new() -> Self {
        let mut catalogue = Self {
            config: Config::new().with_large_int("number"),
            schemas: SchemaGenerator::default(),
            methods: Map::new(),
            declarations: BTreeMap::new(),
            signatures: String::new(),
        };
        methods::describe(&mut catalogue);
        catalogue.add::<Changed>();
        catalogue.add::<ClientOptions>();
        catalogue.add::<ServerDetails>();
        catalogue.add::<ErrorData>();
        catalogue
    }

    pub(crate) fn method<P: JsonSchema + TS + 'static, R: JsonSchema + TS + 'static>(
        &mut self,
        name: &str,
    ) {
        let schema = json!({"params": self.add::<P>(), "result": self.add::<R>()});
        self.methods.insert(name.into(), schema);
        let (params, result) = (P::name(&self.config), R::name(&self.config));
        writeln!(self.signatures, "  \"{name}\": {{ params: {params}; result: {result} }};")
            .unwrap();
    }

    fn add<T: JsonSchema + TS + 'static>(&mut self) -> Value {
        self.visit::<T>();
        self.schemas.subschema_for::<T>().into()
    }

    fn schema(&mut self) -> String {
        let schema = json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": "Turnback protocol",
            "protocolVersion": PROTOCOL_VERSION,
            "methods": self.methods,
            "notifications": {
                methods::CHANGED: self.add::<Changed>(),
                methods::STATUS_CHANGED: self.add::<crate::Empty>(),
            },
            "$defs": self.schemas.definitions(),
        });
        format!("{schema:#}\n")
    }

    fn typescript(&self) -> String {
        let declarations: String = self.declarations.values().map(String::as_str).collect();
        let text = format!(
            "// Generated from protocol/src by `UPDATE=1 cargo test -p turnback-protocol`.\n\n\
             export const PROTOCOL_VERSION = {PROTOCOL_VERSION};\n\n\
             export interface Methods {{\n{}}}\n{declarations}",
            self.signatures
        );
        text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
    }
}

impl TypeVisitor for Catalogue {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_none() || self.declarations.contains_key(&T::ident(&self.config)) {
            return;
        }
        let docs = T::docs().unwrap_or_default();
        let declaration = format!("\n{docs}export {}\n", T::decl(&self.config));
        self.declarations.insert(T::ident(&self.config), declaration);
        T::visit_dependencies(self);
    }
}

fn check(file: &str, generated: String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    assert!(
        std::fs::read_to_string(&path).unwrap() == generated,
        "{file} is stale: run `UPDATE=1 cargo test -p turnback-protocol`"
    );
}

#[test]
fn the_schema_is_current() {
    check("schema.json", Catalogue::new().schema());
}

#[test]
fn the_typescript_is_current() {
    check("../extension-vscode/src/protocol.ts", Catalogue::new().typescript());
}
