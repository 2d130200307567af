; A tag in lower case is the browser's, whatever is in scope.
(jsx_opening_element name: (identifier) @mark.ignored (#match? @mark.ignored "^[a-z]"))
(jsx_self_closing_element name: (identifier) @mark.ignored (#match? @mark.ignored "^[a-z]"))
(jsx_closing_element name: (identifier) @mark.ignored)
(jsx_text) @mark.text
