//go:build external

package ui_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// patience is how long the page may take to show something on a busy machine.
const patience = 90 * time.Second

// startBrowser runs Chromium until the test ends. The driver passes --no-sandbox to it only as root.
func startBrowser(tb testing.TB) context.Context {
	tb.Helper()
	program, err := exec.LookPath("chromium")
	testkit.Must(tb, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Env("HOME="+tb.TempDir()), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	tb.Cleanup(stop)
	browser, closeBrowser := chromedp.NewContext(allocator)
	tb.Cleanup(closeBrowser)
	testkit.Must(tb, chromedp.Do(browser))
	return browser
}

// tab shows a page. Its methods wait for what they need, and use the mouse and the keyboard as a user does.
type tab struct {
	tb    testing.TB
	ctx   context.Context
	close func()
}

// openTab fails the test if a script throws, or if the browser refuses or misses anything.
func openTab(browser context.Context, tb testing.TB, address string, options ...chromedp.ContextOption) *tab {
	tb.Helper()
	ctx, closeTab := chromedp.NewContext(browser, options...)
	messages := chromedp.Console(ctx)
	listened := make(chan struct{})
	go func() {
		defer close(listened)
		for message := range messages {
			isFault := message.Type == chromedp.ConsoleException || message.Type == chromedp.ConsoleError
			if isFault && !strings.Contains(message.Text, "net::ERR_") { // a test may end mcpipe before its tab
				tb.Errorf("the browser says: %s", message.Text)
			}
		}
	}()
	tb.Cleanup(func() {
		closeTab()
		<-listened
	})
	t := &tab{tb, ctx, closeTab}
	t.do(chromedp.Navigate(address))
	return t
}

func (t *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	t.tb.Helper()
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	testkit.Must(t.tb, chromedp.Do(ctx, actions...))
}

// until returns the first value of an expression that is true to JavaScript. There, find(selector, text) gives an element.
func (t *tab) until(expression string) (value any) {
	t.tb.Helper()
	const find = `const find = (selector, text) => [...document.querySelectorAll(selector)].find((e) => e.innerText.includes(text));`
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(40 * time.Millisecond) {
		value, err := chromedp.Run(ctx, chromedp.Evaluate[any]("{"+find+"("+expression+") || false}"))
		if err == nil && value != false {
			return value
		}
	}
	shown, _ := chromedp.Run(t.ctx, chromedp.Evaluate[string]("document.body.innerText"))
	t.tb.Fatalf("waited in vain for %s in:\n%s", expression, shown)
	return nil
}

func find(selector, text string) string {
	arguments, _ := json.Marshal([]string{selector, text})
	return fmt.Sprintf("find(...%s)", arguments)
}

// see waits for an element with each of the texts.
func (t *tab) see(selector string, texts ...string) {
	t.tb.Helper()
	for _, text := range texts {
		t.until("!!" + find(selector, text))
	}
}

func (t *tab) seeNo(selector string) {
	t.tb.Helper()
	t.until("!" + find(selector, ""))
}

// settle waits until no action or query is under way, after which nothing moves.
func (t *tab) settle() {
	t.tb.Helper()
	t.seeNo(`[aria-busy=true], .spinner`)
}

func (t *tab) click(selector, text string) {
	t.tb.Helper()
	t.settle()
	t.clickNow(selector, text)
}

func (t *tab) clickNow(selector, text string) {
	t.tb.Helper()
	middle := t.until(`((element) => {
		if (!element) return false;
		element.scrollIntoView({block: "center"});
		const box = element.getBoundingClientRect(), middle = [box.x + box.width / 2, box.y + box.height / 2];
		return element.contains(document.elementFromPoint(...middle)) && middle;
	})(` + find(selector, text) + ")").([]any)
	t.do(chromedp.MouseClickXY(middle[0].(float64), middle[1].(float64)))
}

func (t *tab) press(keys string) {
	t.tb.Helper()
	t.do(chromedp.KeyEvent(keys))
}

// paste replaces the text of a field.
func (t *tab) paste(selector, text string) {
	t.tb.Helper()
	t.click(selector, "")
	quoted, _ := json.Marshal(text)
	t.until(fmt.Sprintf(`document.execCommand("selectAll") | document.execCommand("insertText", false, %s)`, quoted))
}

// choose picks an option by typing its beginning.
func (t *tab) choose(selector, option string) {
	t.tb.Helper()
	t.settle()
	t.until(find(selector, option) + "?.focus() ?? document.activeElement === " + find(selector, option))
	t.press(option)
}

func (t *tab) goTo(screen string) {
	t.tb.Helper()
	t.click("nav a", screen)
	t.see("nav a[aria-current]", screen)
}

// done waits for the receipt of an action.
func (t *tab) done(texts ...string) {
	t.tb.Helper()
	t.see(".receipt", texts...)
	t.settle()
}

func row(name string) string { return fmt.Sprintf("tr[data-key=%q] ", name) }

func cell(server, target string) string {
	return row(server) + fmt.Sprintf("td[data-target=%q] button", target)
}
