package main

import "fmt"

// largeReport has a job write a JUnit report of about so many megabytes: half in tests, and half in one test's output.
func largeReport(megabytes int) preparer {
	const test = `<testcase classname="tests.test_module" name="test_case" time="0.001"/>`
	const config = `[jobs.test]
report = "/out.xml"
run = """
exec >out.xml
echo '<testsuite>'
yes '%s' | head -n %d
echo '<testcase name="loud"><system-out>'
yes a line of the output of a test | head -c %d
echo '</system-out></testcase></testsuite>'
"""
`
	half := megabytes * 1_000_000 / 2
	tests := half / (len(test) + 1)
	return alone(func(l *lab) command {
		top := map[string]string{".gitignore": "out.xml\n"}
		top["discern.toml"] = fmt.Sprintf(config, test, tests, half)
		c := l.rerun(l.repo(fmt.Sprint("report-", megabytes), 200, top), 1)
		c.verify = prints(fmt.Sprintf(`"passed":%d,`, tests+1), 1)
		return c
	})
}
