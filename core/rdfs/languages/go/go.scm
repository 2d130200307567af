; Definitions

(package_clause (_) @mark.package)
(import_spec name: (dot) path: (_) @source) @mark.base
(import_spec name: [(package_identifier) (blank_identifier)] @name path: (_) @source) @define.alias
(import_spec !name path: (_) @source) @define.alias

(type_spec name: (_) @name type: (struct_type) @body) @define.class
(type_spec name: (_) @name type: (interface_type) @body) @define.interface
(type_spec name: (_) @name type: (_) @type) @define.class
(type_alias name: (_) @name type: (_) @type) @define.class
[(struct_type) (interface_type)] @define.object
(type_parameter_declaration name: (identifier) @name @define.parameter type: (_ . (_) @type))
(method_declaration receiver: (_ (parameter_declaration type: [
  (generic_type (type_arguments (type_elem (_) @name @define.parameter)))
  (pointer_type (generic_type (type_arguments (type_elem (_) @name @define.parameter))))
])))

(function_declaration name: (_) @name result: (_)? @type) @define.function
(method_declaration
  receiver: (_ (parameter_declaration type: [
    (type_identifier) @owner
    (pointer_type (type_identifier) @owner)
    (generic_type type: (_) @owner)
    (pointer_type (generic_type type: (_) @owner))
  ]))
  name: (_) @name parameters: (_) @parameters result: (_)? @type) @define.function
(method_elem name: (_) @name parameters: (_) @parameters result: (_)? @type) @define.function
(composite_literal type: [(type_identifier) (qualified_type) (generic_type)]
  body: (_ (keyed_element value: (_ (func_literal)))) @define.object)
(composite_literal type: [(type_identifier) (qualified_type) (generic_type)]
  body: (_ (keyed_element key: (_ (identifier) @name)
    value: (_ (func_literal result: (_)? @type) @body)) @define.function))
(func_literal result: (_)? @type) @define.function

(field_declaration name: (_) @name type: (_) @type) @define.variable
(var_spec name: (identifier) @name type: (_)? @type value: (_)? @values) @names @define.variable
(const_spec (identifier) @name type: (_)? @type value: (_)? @values) @names @define.variable

; An embedded type lends its members, and is a field by its own name.
(field_declaration !name type: (_) @value) @mark.base
(field_declaration !name type: [
  (type_identifier) @name (qualified_type name: (_) @name) (generic_type type: (type_identifier) @name)
] @value) @mark.alias
(interface_type (type_elem . (_) @value .) @mark.base)

; Locals

[
  (block) (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement)
  (expression_case) (type_case) (default_case) (communication_case) (function_type)
] @scope.block

(parameter_declaration name: (identifier) @name type: (_) @type) @mark.local
(variadic_parameter_declaration name: (_) @name type: (_) @type @dimensions) @mark.local
(short_var_declaration left: (_ (identifier) @name) @names right: (_) @values) @mark.local
(range_clause left: (_ . (_) . (identifier) @name) ":=" right: (_) @each) @mark.local
(range_clause left: (_ . (identifier) @name) ":=") @mark.local
(receive_statement left: (_ . (identifier) @name) ":=" right: (_) @value) @mark.local
(receive_statement left: (_ (identifier) @name) ":=") @mark.local
(type_switch_statement alias: (_ (identifier) @name) value: (_) @value) @mark.local
(type_switch_statement alias: (_ (identifier) @name)
  (type_case . type: (_) @type . (statement_list)) @within) @mark.local

; Expressions and types

; The grammar takes `One[int](x)` for a conversion, though `One` may be a function.
(type_conversion_expression type: (generic_type type: (type_identifier) @use.name))
(type_conversion_expression
  type: (generic_type type: (qualified_type package: (_) @of name: (_) @name) @use.member))
; A key is a field's name in a struct, and an expression in a map or an array.
(composite_literal type: [(type_identifier) (qualified_type) (generic_type)] @of
  body: (_ (keyed_element key: (_ (identifier) @use.label))))
(composite_literal type: [(slice_type element: (_) @of) (map_type value: (_) @of)] body: (_ [
  (literal_element (literal_value (keyed_element key: (_ (identifier) @name @use.member))))
  (keyed_element value: (_ (literal_value (keyed_element key: (_ (identifier) @name @use.member)))))
]))
(literal_element (literal_value (keyed_element key: (_ (identifier) @mark.ignored))))
(composite_literal type: (struct_type) body: (_ (keyed_element key: (_ (identifier) @mark.ignored))))

(identifier) @use.name
(type_identifier) @use.type
(selector_expression operand: (_) @of field: (_) @name) @use.member
(qualified_type package: (_) @of name: (_) @name (#set! type)) @use.member
(qualified_type name: (_) @mark.ignored)

(qualified_type package: (_) @is.type)
(call_expression function: (identifier) @f arguments: (_ . (_) @of)
  (#any-of? @f "new" "make" "append")) @is.same
(call_expression function: (_) @of) @is.call
(type_conversion_expression type: (generic_type type: (_) @of)) @is.call
(index_expression operand: (_) @of) @is.item
(unary_expression operator: "<-" operand: (_) @of) @is.item
(generic_type type: (_) @of type_arguments: (_) @arguments) @is.generic
(function_type result: (_) @of) @is.callback
(parameter_list) @is.tuple
[
  (slice_type element: (_) @of) (array_type element: (_) @of) (map_type value: (_) @of)
  (implicit_length_array_type element: (_) @of) (channel_type value: (_) @of)
] @is.array
[
  (unary_expression operand: (_) @of) (parenthesized_expression (_) @of)
  (slice_expression operand: (_) @of) (composite_literal type: (_) @of)
  (type_assertion_expression type: (_) @of) (type_conversion_expression type: (_) @of)
  (pointer_type (_) @of) (parenthesized_type (_) @of) (type_elem . (_) @of .)
  (parameter_declaration type: (_) @of)
] @is.same

[(interpreted_string_literal_content) (raw_string_literal_content)] @mark.text
[
  (if_statement) (for_statement) (expression_case) (type_case) (communication_case)
] @mark.branch
