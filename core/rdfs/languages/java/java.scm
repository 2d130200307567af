; Definitions

(package_declaration [(identifier) (scoped_identifier)] @mark.package)
(import_declaration (scoped_identifier name: (_) @name) @source . ";") @define.alias
(import_declaration [(identifier) (scoped_identifier)] @source (asterisk) @mark.base)

(class_declaration name: (_) @name body: (_) @body) @define.class
(record_declaration name: (_) @name parameters: (_) @parameters) @body @define.class
(interface_declaration name: (_) @name body: (_) @body) @define.interface
(annotation_type_declaration name: (_) @name body: (_) @body) @define.interface
(enum_declaration name: (_) @name body: (_) @body) @define.enum
(object_creation_expression (class_body) @define.object)
(enum_constant body: (_) @define.object)
(type_parameter (type_identifier) @name (type_bound . (_) @type)?) @define.parameter

(method_declaration type: (_) @type name: (_) @name parameters: (_) @parameters) @define.function
(annotation_type_element_declaration type: (_) @type name: (_) @name) @define.function
(constructor_declaration name: (_) @name parameters: (_) @parameters) @define.constructor
(compact_constructor_declaration name: (_) @name) @define.constructor
[(lambda_expression) (static_initializer)] @define.function
(class_body (block) @define.function)

(field_declaration type: (_) @type declarator:
  (variable_declarator name: (_) @name dimensions: (_)? @dimensions) @value) @define.variable
(constant_declaration type: (_) @type declarator:
  (variable_declarator name: (_) @name dimensions: (_)? @dimensions) @value) @define.variable
(enum_constant name: (_) @name @type) @define.variable
(record_declaration parameters:
  (formal_parameters (formal_parameter type: (_) @type name: (_) @name) @define.component))
(record_declaration parameters: (formal_parameters
  (spread_parameter (_) @type . (variable_declarator name: (_) @name) @dimensions) @define.component))

(superclass (_) @value) @mark.base
(super_interfaces (type_list (_) @value @mark.base))
(extends_interfaces (type_list (_) @value @mark.base))
(object_creation_expression type: (_) @value (class_body) @within) @mark.base
(enum_constant name: (_) @value body: (_) @within) @mark.base
(method_declaration (modifiers "static" @mark.sealed))
(method_declaration (modifiers "private" @mark.private))
(field_declaration (modifiers "private") declarator: (_ name: (_) @mark.private))

; What Lombok goes by
(field_declaration (modifiers ["static" "final" (annotation) (marker_annotation)] @mark.modifier)
  declarator: (_ name: (_) @within))
([(annotation name: (_) @name) (marker_annotation name: (_) @name)] @mark.modifier
  (#match? @name "(^|\\.)(Data|Value|[GS]etter|With|Wither|Accessors|(Super)?Builder|\\w+ArgsConstructor)$"))

; Locals

[
  (block) (for_statement) (enhanced_for_statement) (catch_clause) (switch_block) (switch_rule)
  (try_with_resources_statement)
] @scope.block

(local_variable_declaration type: (_) @type declarator:
  (variable_declarator name: (_) @name dimensions: (_)? @dimensions value: (_)? @value)) @mark.local
(formal_parameter type: (_) @type name: (_) @name dimensions: (_)? @dimensions) @mark.local
(spread_parameter (_) @type . (variable_declarator name: (_) @name) @dimensions) @mark.local
(enhanced_for_statement type: (_) @type name: (_) @name value: (_) @each) @mark.local
(resource type: (_) @type name: (_) @name value: (_) @value) @mark.local
(catch_formal_parameter (catch_type) @type name: (_) @name) @mark.local
(instanceof_expression right: (_) @type name: (_) @name) @mark.local
(type_pattern (_) @type . (identifier) @name) @mark.local
(record_pattern_component (_) @type . (identifier) @name) @mark.local
(method_invocation object: (_) @each name: (_) @method
  arguments: (argument_list . (lambda_expression parameters: (identifier) @name @mark.local))
  (#any-of? @method "forEach" "filter" "map" "flatMap" "mapToInt" "mapToLong" "mapToDouble" "peek"
    "anyMatch" "allMatch" "noneMatch" "removeIf" "ifPresent"))
(lambda_expression parameters: (identifier) @name @mark.local)
(inferred_parameters (identifier) @name @mark.local)

; Expressions and types

; A bare label is a constant of the switch's own enum, or else an ordinary name.
(switch_expression condition: (_) @of body:
  (switch_block (_ (switch_label (identifier) @name @use.label))))
(primary_expression/identifier) @use.name
(assignment_expression left: (identifier) @use.name)
(resource . (identifier) @use.name .)
(scoped_type_identifier . (_) @of (type_identifier) @name @mark.ignored .)
(type_identifier) @use.type
(annotation name: (identifier) @use.type)
(marker_annotation name: (identifier) @use.type)
(record_pattern . (identifier) @use.type)
(annotation name: (scoped_identifier) @source @use.import)
(marker_annotation name: (scoped_identifier) @source @use.import)
(annotation name: (_) @of arguments:
  (annotation_argument_list (element_value_pair key: (_) @name @use.reference)))
(scoped_type_identifier . (_) @of (type_identifier) @name . (#set! type)) @use.member

(field_access object: (_) @of field: (this)) @is.same
(field_access object: (_) @of field: (identifier) @name) @use.member
(method_invocation object: (_) @of name: (_) @name arguments: (_) @arguments) @use.invoke
(method_invocation !object name: (_) @name arguments: (_) @arguments) @use.invoke
(method_reference . (_) @of (identifier) @name .) @use.reference
(method_reference . (_) @of "new") @use.reference
(object_creation_expression type: (_) @of arguments: (_) @arguments) @use.new
(explicit_constructor_invocation constructor: (_) @of arguments: (_) @arguments) @use.new
(enum_constant name: (_) @of arguments: (_)? @arguments) @use.new

(this) @is.this
(enum_constant name: (_) @is.this)
(super) @is.super
(generic_type . (_) @of (type_arguments) @arguments) @is.generic
(array_type element: (_) @of) @is.array
(array_creation_expression type: (_) @of) @is.array
(array_access array: (_) @of) @is.item
(cast_expression type: (_) @of) @is.same
(parenthesized_expression (_) @of) @is.same
(assignment_expression left: (_) @of) @is.same
(annotated_type (_) @of .) @is.same
(wildcard "extends" (_) @of) @is.same
(catch_type . (_) @of .) @is.same
(ternary_expression consequence: (_) @of alternative: (_) @of) @is.either
(binary_expression left: (_) @of operator: ["+" "-" "*" "/" "%"] right: (_) @of) @is.mixed
(binary_expression operator: ["==" "!=" "<" ">" "<=" ">=" "&&" "||"] (#set! name "boolean")) @is.foreign
(unary_expression operand: (_) @of) @is.same
((decimal_integer_literal) @is.foreign (#match? @is.foreign "[lL]$") (#set! name "long"))
((decimal_floating_point_literal) @is.foreign (#match? @is.foreign "[fF]$") (#set! name "float"))
[(integral_type) (floating_point_type)] @is.foreign

[(string_fragment) (multiline_string_fragment)] @mark.text
[
  (if_statement) (for_statement) (enhanced_for_statement) (while_statement) (do_statement)
  (catch_clause) (switch_label) (ternary_expression)
] @mark.branch
