module github.com/minisql/minisql

go 1.26

require github.com/agnivade/levenshtein v1.2.2 // indirect
