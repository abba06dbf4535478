module github.com/heddle-sm/heddle

go 1.26
