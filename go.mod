module github.com/minisql/minisql

go 1.26
