; JavaScript is read with TypeScript's grammar, which contains it.

; Imports

(import_statement source: (_) @source) @use.import
(import_statement (import_clause (identifier) @name @default @define.alias) source: (_) @source)
(import_statement
  (import_clause (namespace_import (identifier) @name) @define.alias) source: (_) @source)
(import_statement (import_clause (named_imports
  (import_specifier name: (_) @member alias: (_) @name) @define.alias)) source: (_) @source)
(import_statement (import_clause (named_imports
  (import_specifier name: (_) @member @name !alias) @define.alias)) source: (_) @source)
(import_require_clause (identifier) @name source: (_) @source) @define.alias
(call_expression function: [(identifier) (import)] @f arguments: (arguments . (string) @source .)
  (#any-of? @f "require" "import")) @use.import
(variable_declarator name: (identifier) @name
  value: [(call_expression) (member_expression)] @value
  (#match? @value "^require\\([^()]*\\)[.\\w]*$")) @define.alias
(variable_declarator
  name: (object_pattern [
    (shorthand_property_identifier_pattern) @name @member
    (pair_pattern key: (property_identifier) @member value: (identifier) @name)
  ] @define.alias)
  value: (call_expression function: (identifier) @f) @value (#eq? @f "require"))

; Exports

(export_statement "default" @name declaration: (_ name: (_) @same)) @mark.export
(export_statement "default" @name value: (_) @value) @mark.export
(export_statement declaration: [
  (_ name: (_) @name @same)
  (ambient_declaration (_ name: (_) @name @same))
  (_ (variable_declarator name: (identifier) @name @same))
  (_ (variable_declarator name: (object_pattern (shorthand_property_identifier_pattern) @name @same)))
  (ambient_declaration (_ (variable_declarator name: (identifier) @name @same)))
]) @mark.export
(export_statement (export_clause [
  (export_specifier name: (_) @same alias: (_) @name)
  (export_specifier name: (_) @same @name !alias)
] @mark.export) !source)
(export_statement (export_clause [
  (export_specifier name: (_) @member alias: (_) @name)
  (export_specifier name: (_) @member @name !alias)
] @mark.export) source: (_) @source)
(export_statement (namespace_export (_) @name) source: (_) @source) @mark.export
(export_statement "*" @exports source: (_) @source) @mark.base
(export_statement "=" (_) @value) @mark.export
(export_statement "default" @name
  value: [(function_expression) (arrow_function) (generator_function)] @body @exports) @define.function
(export_statement "default" value: (_) @wrapper (#set! name "default")) @define.function
(export_statement "default" @name value: (class body: (_) @body) @whole @exports) @define.class

(assignment_expression left: (member_expression) @left right: (_) @value
  (#eq? @left "module.exports")) @mark.export
(variable_declarator name: (identifier) @same value: (assignment_expression) @exports
  (#match? @exports "^(exports\\s*=\\s*)?module\\.exports\\s*=")) @mark.base
(variable_declarator name: (identifier) @name
  value: (assignment_expression left: (_) @left right: (function_expression) @body)
  (#eq? @left "module.exports")) @define.function
(assignment_expression left: (member_expression) @left
  right: [(function_expression name: (_)? @name) (arrow_function)] @define.function
  (#eq? @left "module.exports") (#set! name "default"))
(assignment_expression left: (member_expression) @left right: (call_expression) @wrapper
  (#eq? @left "module.exports") (#set! name "default")) @define.function
(assignment_expression left: (member_expression) @left
  right: (class !name body: (_) @body) @define.class
  (#eq? @left "module.exports") (#set! name "default"))
(assignment_expression left: (member_expression object: (_) @exports property: (_) @name)
  right: [(function_expression) (arrow_function) (generator_function)] @body
  (#any-of? @exports "exports" "module.exports")) @define.function
(assignment_expression left: (member_expression object: (_) @exports property: (_) @name)
  right: (class body: (_) @body) @whole
  (#any-of? @exports "exports" "module.exports")) @define.class
(assignment_expression left: (member_expression object: (_) @exports property: (_) @name)
  right: [(identifier) (member_expression)] @value
  (#any-of? @exports "exports" "module.exports")) @define.alias
(assignment_expression left: (member_expression object: (_) @exports property: (_) @name)
  right: (_) @value (#any-of? @exports "exports" "module.exports")) @define.variable

; Members that are assigned to their owner

(assignment_expression
  left: (member_expression object: (identifier) @owner property: (_) @p)
  right: (object) @define.object (#eq? @p "prototype"))
(call_expression arguments: (arguments
  . (member_expression object: (identifier) @owner property: (_) @p) . (object) @define.object)
  (#eq? @p "prototype"))
(assignment_expression
  left: (member_expression
    object: (member_expression object: (_) @owner property: (_) @p) property: (_) @name)
  right: [(function_expression) (arrow_function) (generator_function)] @body
  (#eq? @p "prototype") (#match? @owner "^[\\w$.]+$")) @define.function
(assignment_expression
  left: (member_expression
    object: (member_expression object: (identifier) @owner property: (_) @p) property: (_) @name)
  right: (_) @value (#eq? @p "prototype") (#not-eq? @name "constructor")) @define.alias
(assignment_expression left: (member_expression object: (_) @owner property: (_) @name)
  right: [(function_expression) (arrow_function) (generator_function)] @body
  (#match? @owner "^(?!(module|this)\\b)[\\w$.]+$")) @define.function
(assignment_expression left: (member_expression object: (_) @owner property: (_) @name)
  right: (call_expression) @wrapper
  (#match? @owner "^(?!(module|this)\\b)[\\w$]+$")) @define.function
(assignment_expression left: (member_expression object: (identifier) @owner property: (_) @name)
  right: [(identifier) (object)] @value
  (#not-eq? @owner "module") (#not-eq? @name "prototype")) @define.alias
(assignment_expression left: (member_expression object: (this) property: (_) @name)
  right: (_) @value) @mark.attribute
(call_expression function: (_) @f arguments: (arguments . (identifier) @owner . (identifier) @value)
  (#match? @f "^(\\w+\\.)?inherits$")) @mark.base
(assignment_expression left: (member_expression object: (identifier) @owner property: (_) @p)
  right: [
    (call_expression arguments: (arguments . (member_expression) @value))
    (new_expression constructor: (_) @value)
  ] (#eq? @p "prototype")) @mark.base

; Types

(variable_declarator name: (identifier) @name value: (class body: (_) @body) @whole) @define.class
(class_declaration name: (_) @name body: (_) @body) @define.class
(abstract_class_declaration name: (_) @name body: (_) @body) @define.class
(class name: (_)? @name body: (_) @body) @define.class
(interface_declaration name: (_) @name body: (_) @body) @define.interface
(type_alias_declaration name: (_) @name value: (_) @type) @define.interface
(enum_declaration name: (_) @name body: (_) @body) @define.enum
(internal_module name: (_) @name body: (_) @body) @define.namespace
(module name: (_) @name body: (_) @body) @define.namespace
[(object) (object_type) (intersection_type)] @define.object
(type_parameter name: (_) @name constraint: (constraint (_) @type)?) @define.parameter
(mapped_type_clause name: (_) @name) @define.parameter
(infer_type . (type_identifier) @name) @define.parameter

(extends_clause) @value @mark.base
(implements_clause (_) @value @mark.base)
(extends_type_clause type: (_) @value @mark.base)
(intersection_type (_) @value) @within @mark.base
(object (spread_element (_) @value) @mark.base)
(variable_declarator type: (_) @value value: (object) @within) @mark.base

; Functions

(class_body (method_definition name: (_) @name (#eq? @name "constructor")) @define.constructor)
(class_body (method_signature name: (_) @name (#eq? @name "constructor")) @define.constructor)
(method_definition "get" name: (_) @name) @define.getter
(method_definition name: (_) @name) @define.function
(method_signature name: (_) @name) @define.function
(abstract_method_signature name: (_) @name) @define.function
(function_declaration name: (_) @name) @define.function
(generator_function_declaration name: (_) @name) @define.function
(function_signature name: (_) @name) @define.function
(variable_declarator name: (identifier) @name
  value: [(function_expression) (arrow_function) (generator_function)] @body) @define.function
(variable_declarator name: (identifier) @name value: [
  (as_expression . (parenthesized_expression [(function_expression) (arrow_function)] @body))
  (satisfies_expression . (parenthesized_expression [(function_expression) (arrow_function)] @body))
]) @define.function
(program (expression_statement (assignment_expression left: (identifier) @name
  right: [(function_expression) (arrow_function)] @body) @define.function))
(public_field_definition name: (_) @name
  value: [(function_expression) (arrow_function) (generator_function)] @body) @define.function
(pair key: [(property_identifier) (string)] @name
  value: [(function_expression) (arrow_function) (generator_function)] @body) @define.function
(property_signature name: (_) @name type: (type_annotation (function_type) @body)) @define.function
; A route's handler is named for its route: `post(/refunds/:id)`.
(call_expression function: (member_expression property: (_) @verb)
  arguments: (arguments . (string (string_fragment) @route)
    [(function_expression) @body (arrow_function) @body (call_expression) @wrapper] .) @define.function
  (#any-of? @verb "get" "post" "put" "patch" "delete" "head" "options" "all" "use")
  (#match? @route "^(/:?[\\w*.{}-]*\\??)+$"))
[(function_expression) (arrow_function) (generator_function) (class_static_block)] @define.function

(arrow_function parameters: (_) @mark.parameters)
(function_expression parameters: (_) @mark.parameters)
(function_declaration parameters: (_) @mark.parameters)
(function_signature parameters: (_) @mark.parameters)
(method_definition parameters: (_) @mark.parameters)
(method_signature parameters: (_) @mark.parameters)
(abstract_method_signature parameters: (_) @mark.parameters)
(property_signature type: (type_annotation (function_type parameters: (_) @mark.parameters)))
(call_signature) @mark.callable

(return_statement (_) @value) @mark.result
(arrow_function body: (expression) @value) @mark.result
(arrow_function return_type: (_) @type @mark.result)
(function_expression return_type: (_) @type @mark.result)
(function_declaration return_type: (_) @type @mark.result)
(function_signature return_type: (_) @type @mark.result)
(method_definition return_type: (_) @type @mark.result)
(method_signature return_type: (_) @type @mark.result)
(abstract_method_signature return_type: (_) @type @mark.result)
(property_signature type: (type_annotation (function_type return_type: (_) @type))) @mark.result

; What the place of a function or an object says of its type

(variable_declarator type: (_) @type value: [(arrow_function) (function_expression) (object)] @mark.expected)
(public_field_definition type: (_) @type value: [(arrow_function) (function_expression) (object)] @mark.expected)
(satisfies_expression . (_) @mark.expected (_) @type .)
(as_expression . (_) @mark.expected (_) @type .)
(parenthesized_expression [(arrow_function) (function_expression) (object)] @mark.expected) @whole
(call_expression function: (_) @of
  arguments: (arguments [(arrow_function) (function_expression) (object)] @mark.expected) @arguments)
(new_expression constructor: (_) @of
  arguments: (arguments [(arrow_function) (function_expression) (object)] @mark.expected) @arguments)
(object (pair key: (property_identifier) @member
  value: [(arrow_function) (function_expression) (object)] @mark.expected)) @whole
(object (method_definition name: (_) @member) @mark.expected) @whole
(return_statement [(arrow_function) (function_expression) (object)] @mark.expected)
(arrow_function body: [(arrow_function) (function_expression) (parenthesized_expression)] @mark.expected)

; Variables. Outside any function and block they are definitions, and elsewhere locals.

(variable_declaration
  (variable_declarator name: (identifier) @name type: (_)? @type value: (_)? @value) @define.variable
  (#set! hoisted))
(lexical_declaration
  (variable_declarator name: (identifier) @name type: (_)? @type value: (_)? @value) @define.variable)
(variable_declarator
  name: (object_pattern [
    (shorthand_property_identifier_pattern) @name @member
    (pair_pattern key: (property_identifier) @member value: (identifier) @name)
  ] @define.variable)
  value: (_) @value)
(required_parameter
  pattern: (object_pattern (shorthand_property_identifier_pattern) @name @member @define.variable)
  type: (_) @type)
(required_parameter
  pattern: (object_pattern [
    (pair_pattern key: (property_identifier) @member value: (identifier) @name)
    (object_assignment_pattern left: (shorthand_property_identifier_pattern) @name @member)
  ] @define.variable)
  type: (_) @type)
(formal_parameters (required_parameter
  pattern: (object_pattern (shorthand_property_identifier_pattern) @name @member @define.variable)
  !type) @parameter)
; The value in `for (const [key, value] of entries)`.
(for_in_statement kind: _ left: (array_pattern . (_) . (identifier) @name @define.variable .)
  operator: "of" right: (_) @each)
(shorthand_property_identifier_pattern) @name @open @define.variable
(pair_pattern value: (identifier) @name @open @define.variable)
(array_pattern (identifier) @name @open @define.variable)
(rest_pattern (identifier) @name @open @define.variable)
(assignment_pattern left: (identifier) @name @open @define.variable)
(public_field_definition name: (_) @name type: (_)? @type value: (_)? @value) @define.variable
(property_signature name: (_) @name type: (_)? @type) @define.variable
(enum_body name: (_) @name @define.variable)
(enum_assignment name: (_) @name) @define.variable
(pair key: [(property_identifier) (string)] @name value: [
  (identifier) (member_expression) (object) (new_expression) (call_expression)
] @value) @define.alias
(shorthand_property_identifier) @name @value @define.alias

(required_parameter [(accessibility_modifier) "readonly"] pattern: (_) @name type: (_)? @type) @mark.attribute
(optional_parameter [(accessibility_modifier) "readonly"] pattern: (_) @name type: (_)? @type) @mark.attribute
(call_expression function: (member_expression object: (_) @each property: (_) @f)
  arguments: (arguments . (arrow_function [
    parameter: (identifier) @name @mark.local
    parameters: (formal_parameters . (required_parameter pattern: (identifier) @name !type) @mark.local)
  ]))
  (#any-of? @f "forEach" "map" "flatMap" "filter" "find" "findIndex" "some" "every"))
(required_parameter pattern: (identifier) @name !type) @parameter @mark.local
(required_parameter pattern: (identifier) @name @open type: (_)? @type) @mark.local
(optional_parameter pattern: (identifier) @name @open type: (_)? @type) @mark.local
(arrow_function parameter: (identifier) @name @parameter @mark.local)
(catch_clause parameter: (identifier) @name @open @mark.local)
(for_in_statement kind: _ left: (identifier) @name @mark.local operator: "of" right: (_) @each)
(for_in_statement kind: _ left: (identifier) @name @open @mark.local)
(function_expression name: (_) @name @mark.local)
(assignment_expression "using" left: (identifier) @name @mark.local right: (_) @value)
(assignment_expression left: (identifier) @name right: (_) @value) @mark.assignment
(index_signature name: (_) @mark.ignored)
(if_statement
  condition: (parenthesized_expression [
    (binary_expression left: (identifier) @name operator: "instanceof" right: (_) @type)
    (call_expression arguments: (arguments . (identifier) @name .)) @value
  ])
  consequence: (statement_block) @within) @mark.narrowed
(if_statement
  condition: (parenthesized_expression (binary_expression
    left: [
      (binary_expression left: (identifier) @name operator: "instanceof" right: (_) @type)
      (call_expression arguments: (arguments . (identifier) @name .)) @value
    ] operator: "&&"))
  consequence: (statement_block) @within) @mark.narrowed
(if_statement
  condition: (parenthesized_expression (binary_expression operator: "&&"
    right: [
      (binary_expression left: (identifier) @name operator: "instanceof" right: (_) @type)
      (call_expression arguments: (arguments . (identifier) @name .)) @value
    ]))
  consequence: (statement_block) @within) @mark.narrowed

; Scopes. The body of a top-level IIFE, UMD factory or AMD module counts as the file.

(call_expression function: [
  (parenthesized_expression [
    (function_expression body: (_) @scope.wrapper)
    (arrow_function body: (statement_block) @scope.wrapper)
  ])
  (function_expression body: (_) @scope.wrapper)
  (member_expression object: [
    (parenthesized_expression (function_expression body: (_) @scope.wrapper))
    (function_expression body: (_) @scope.wrapper)
  ])
])
(call_expression function: [(parenthesized_expression) (function_expression)]
  arguments: (arguments [
    (function_expression body: (_) @scope.wrapper)
    (parenthesized_expression (function_expression body: (_) @scope.wrapper))
  ]))
(call_expression function: (identifier) @f
  arguments: (arguments (function_expression body: (_) @scope.wrapper)) (#eq? @f "define"))
[
  (statement_block) (for_statement) (for_in_statement) (catch_clause) (switch_body)
  (function_type) (constructor_type) (call_signature) (construct_signature) (tuple_type)
  (conditional_type)
] @scope.block

; Expressions and types

(member_expression object: (identifier) @is.exports (#eq? @is.exports "exports"))
((member_expression object: (identifier)) @is.exports (#eq? @is.exports "module.exports"))
(member_expression object: (_) @of property: (_) @p (#eq? @p "prototype")) @is.same
(member_expression object: (_) @of property: (_) @name) @use.member
(nested_identifier object: (_) @of property: (_) @name) @use.member
(nested_type_identifier module: (_) @of name: (_) @name (#set! type)) @use.member
(nested_type_identifier name: (_) @mark.ignored)
(new_expression constructor: (_) @of type_arguments: (_)? @types) @use.new
(call_expression function: (super) @of) @use.new
(identifier) @use.name
(shorthand_property_identifier) @of @use.name
(type_identifier) @use.type

[(this) (this_type)] @is.this
(super) @is.super
(call_expression function: (_) @of arguments: (arguments . (arrow_function
  body: (call_expression function: (import) arguments: (arguments . (string) @source))))) @is.lazy
(export_statement value: (call_expression function: (_) @of) @is.wrap)
(assignment_expression left: (member_expression) @left right: (call_expression function: (_) @of) @is.wrap
  (#eq? @left "module.exports"))
(call_expression function: (member_expression) @f arguments: (arguments . (_) @of .)
  (#any-of? @f "Object.values" "Object.entries" "Array.from")) @is.elements
(call_expression function: (_) @of) @is.call
(generic_type name: (_) @f type_arguments: (_ (_) @of) (#eq? @f "ReturnType")) @is.call
(generic_type name: (_) @f type_arguments: (_ (_) @of) (#eq? @f "Awaited")) @is.await
(lookup_type . (_) @of (literal_type (string (string_fragment) @name))) @is.member
(lookup_type . (_) @of (predefined_type)) @is.item
(await_expression (_) @of) @is.await
(subscript_expression object: (_) @of) @is.item
(generic_type name: (_) @of type_arguments: (_) @arguments) @is.generic
(extends_clause value: (_) @of type_arguments: (_) @arguments) @is.generic
(extends_clause value: (_) @of) @is.same
(array_type (_) @of) @is.array
(array) @is.list
(array (spread_element (_) @of) @is.item)
(type_predicate_annotation (type_predicate type: (_) @of)) @is.guard
(function_type parameters: (_) @parameters return_type: (_) @of) @is.callback
(call_signature parameters: (_) @parameters return_type: (_)? @of) @is.callback
(as_expression . (_) (_) @of .) @is.same
(as_expression . (_) @of "const") @is.same
(satisfies_expression . (_) @of) @is.same
(assignment_expression right: (_) @of) @is.same
[
  (parenthesized_expression . (_) @of) (non_null_expression (_) @of) (type_annotation (_) @of)
  (parenthesized_type (_) @of) (readonly_type (_) @of) (literal_type (_) @of) (type_query (_) @of)
] @is.same
(union_type . (_) @of . (_) @of .) @is.union
(union_type . (_) @of .) @is.same
(ternary_expression consequence: (_) @of alternative: (_) @of) @is.union
(binary_expression left: (_) @of operator: ["||" "??"] right: (_) @of) @is.union
(predefined_type) @is.foreign

(string_fragment) @mark.text
[
  (if_statement) (for_statement) (for_in_statement) (while_statement) (do_statement)
  (catch_clause) (switch_case) (ternary_expression)
] @mark.branch
