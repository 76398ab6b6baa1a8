"""Graphs inside R code. The right answer is given in plain dagitty."""

import pytest

from dagcheck.errors import GraphError, LimitError
from dagcheck.graph.read import read_graph

SCRIPTS = [
    'dagitty("dag {\n  a -> b\n  b -> c\n}")',
    "library(dagitty)\ng <- dagitty('dag { a -> b -> c }')\nplot(g)",
    "# Ann's graph\r\ng = dagitty::dagitty(x = 'a -> b -> c') # dagitty('x -> y')\r\n",
    'g <- dagitty("dag {\\n\\"a\\" -> b\\n b -> c }")',
    'g <- dagitty(r"---(dag { "a" -> b -> c })---")',
    "text <- 'dag { a -> b -> c }'\nsame <- text\ndagitty(same) -> g\ncoordinates(g) <- list(x = c(a = 1))",
    "'dag { a -> b -> c }' |>\n  dagitty() |>\n  ggdag::ggdag() + theme_dag()",
    "g <- dagitty('dag{a->b->c}')\nh <- dagify(c ~ b, b ~ a)\nprint(paste('Graph:', g))",
    "dag('a -> b', 'b -> c')",
    "ggdag::dagify(b ~ a, c ~ b, coords = list(x = c(a = 1, b = 2, c = 3))) %>% tidy_dagitty()",
    "f <- b ~ a\ndagify(f,\n c ~\n b,\n labels = make_labels(), latent = NULL)",
    "DiagrammeR::grViz(\"\ndigraph {\n node [shape = box]\n n1 [label = 'a']\n n1 -> b\n b -> c\n}\")",
    "psem(\n  lm(b ~ a, data = d),\n  glm(c ~ b, 'poisson', d),\n  d\n)",
    "m1 <- lm(b ~ z, d)\nm1 <- lm(data = d, b ~ a)\nm2 <- gls(model = c ~ b)\nfit <- psem(m1, m2, data = d)",
    "sem <- function(x) sd(x) / 2\nsem(d$a)\nf <- 'c ~ b'\nas.psem(list(lm(d$b ~ d$a), lm(as.formula(f))))",
    "m <- lm(b ~ z)\nsummary(m <- lm(b ~ a))\nsummary(fit <- psem(m, second <- lm(c ~ b)))",
    "fit_me <- '\n  b ~ a\n  c ~ b\n'",
    'm <- "b ~ a; c ~ b"\nshow <- function(m) print(m)\nfit <- lavaan::sem(m, data = d)\nsummary(fit)',
    "m <- c('b ~ a', 'c ~ b')\nd %>% sem(m, data = .)",
    "m <- 'b ~ k*a # first\n c ~ b'\nfor (i in 1:3) {\n fits[[i]] <- sem(data = d[[i]], model = m)\n}",
    "sem('b ~ a; c ~ b + k*a', d, constraints = 'k == 0')",
    "models$one <- 'b ~ a; c ~ b'\nsem(models$one)",
    'net <- model2network("[a][b|a][c|b]")',
    'net <- empty.graph(letters[1:3])\nmodelstring(net) <- "[a][b|a][c|b]"',
    "define_model_set(one = c(b ~ a), .common = c(c ~ b))",
    "---\ntitle: Ann's\n---\nIt's x -> y.\n```{r setup}\nlibrary(ggdag)\n```\n```{bash}\nls '\n```\n"
    "Then:\n```{r, echo=FALSE}\ndagify(b ~ a, c ~ b)\n```\n",
    "> g <- dagitty('dag {\n+ a -> b\n+ b -> c }')\nWarning: it's old\n> g\ndag {\na -> b\n}\n> ",
    'import dowhy\ngraph = """digraph { "a" -> b -> c }"""',
]


@pytest.mark.parametrize("text", SCRIPTS)
def test_ways_to_write_a_chain(text):
    assert read_graph(text) == read_graph("a -> b -> c")


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("a <- b", "b -> a"),
        ("a <- b // from dagitty(x)", "b -> a"),
        ("a ~ b ! for sem(x)", "b -> a"),
        ('a <- "b c"\n"b c" <- d', 'dag { d -> "b c" -> a }'),
        ('a <- "age>65"', 'dag { "age>65" -> a }'),
        (
            "hidden <- c('u', 'v')\ndagify(y ~ x*u, x ~ v, u ~~ v, x ~ ~y, exposure = 'x', outcome = 'y',"
            " latent = hidden)",
            "x [e]; y [o]; {u v} [u]; {x u} -> y; v -> x; u <-> v; x <-> y",
        ),
        (
            "g <- dagitty('dag { x [exposure] u -> x -> m -> y }')\nexposures(g) <- 'm'\n"
            "dagitty::outcomes(g) = c('y')\nlatents(g) <- list('u')",
            "u [u]; m [e]; y [o]; u -> x -> m -> y",
        ),
        ("psem(lm(y ~ a*b), lm(z ~ a), y %~~% z)", "{a b} -> y; a -> z; y <-> z"),
        ("psem(glm(y ~ a, offset = log(area)))", "{a area} -> y"),
        ("sem('y ~ a + b; z ~ a')", "{a b} -> y; a -> z; a <-> b; y <-> z"),
        ("sem('y ~ a; z ~ a', auto.cov.y = FALSE)", "a -> {y z}"),
        ("m <- 'f =~ a; g =~ b'\ncfa(m, orthogonal = TRUE)", "{f g} [u]; f -> a; g -> b"),
        ("lavaan('f =~ a; g =~ b')", "{f g} [u]; f -> a; g -> b"),
        ("lavaan('f =~ a; g =~ b', auto.cov.lv.x = T)", "{f g} [u]; f -> a; g -> b; f <-> g"),
        ("lavaan('y ~ a + b; z ~ a')", "{a b} -> y; a -> z; a <-> b"),
        ("growth('i =~ 1*a + 1*b; s =~ 0*a + 1*b')", "{i s} [u]; i -> {a b}; s -> b; i <-> s"),
    ],
)
def test_meaning(text, meaning):
    assert read_graph(text) == read_graph(meaning)


def test_labels_are_other_names():
    graph = read_graph("dagify(y ~ x, labels = c(x = 'Rain\\nfall', 'y' = 'Mud', z = 'Unused'))")
    assert (graph.nodes, graph.aliases) == (("x", "y"), (("x", "Rain fall"), ("y", "Mud")))


@pytest.mark.parametrize(
    "model",
    [
        "lme(y ~ x, random = ~1|site/tree, data = d)",
        "nlme::lme(y ~ x, d, ~ x | site/tree)",
        "lme(fixed = y ~ x, random=list(site = ~1, tree = ~1))",
        "glmer(y ~ x + (1|site) + (1|site:tree), family = binomial)",
        "lmer(formula = 'y ~ x +\n (1|site/tree)')",
    ],
)
def test_random_effects(model):
    graph = read_graph(f"psem({model})")
    assert graph == read_graph("x -> y") and graph.groups == (("site", "tree"),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("g <- dagitty('a -> b')\nh <- dagify(a ~ b)", r"several graphs: g \(line 1\), h \(line 2\)"),
        ("define_model_set(\none = c(b ~ a, c ~ b),\ntwo = c(b ~ a, c ~ a))", "several graphs: one .* two"),
        ("m1 <- 'b ~ a; c ~ b'\nm2 <- 'b ~ a; c ~ a'\nsem(m1)", "several graphs: m2"),
        ("m <- 'b ~ a'\nsem(m)\nm <- 'a ~ b'\nsem(m)", "several graphs"),
        ("dagitty(paste0('dag { a -> b', more, '}'))", "depends on paste0"),
        ("m <- glue('y ~ {x}')\nsem(m)", "depends on glue"),
        ("m <- 'b ~ a; c ~ b'\nm2 <- paste(m, 'd ~ c')", "depends on paste"),
        ("m <- 'b ~ a'\nfor (v in more) m <- paste(m, v)\nsem(m)", "depends on"),
        ("m <- 'b ~ a'\nif (full)\n  m <- 'b ~ z'\nsem(m)", "depends on m at line 4"),
        ("m <- 'b ~ a'\nfor (m in models) sem(m)", "depends on m"),
        ("m <- c('b ~ a')\nm[2] <- 'c ~ b'\nsem(m)", "depends on m"),
        ("fit <- psem(lm(b ~ a))\nfit <- update(fit, c ~ b)", "depends on update"),
        ("psem(lm(b ~ a)) %>% update(c ~ b)", "depends on update"),
        ("m <- lm(b ~ a)\nm <- update(m, . ~ . + z)\npsem(m)", "depends on update"),
        ("m <- 'b ~ a'\nm %<>% extend()\nsem(m)", "depends on m"),
        ("g <- dagitty('u -> a')\nlatents(other) <- 'u'", "depends on latents"),
        ("grViz('my graph.gv')", "not a graph"),
        ("m <- 'b ~ a; c ~ b'\nfull <- c(m, more)", "depends on c"),
        ("m = 'digraph { a -> b }'\nm += more", "depends on m"),
        ("psem(lm(b ~ a, d), elsewhere)", "depends on elsewhere"),
        ("psem(lm(b ~ ., d))", "List the variables"),
        ("net <- model2network('[a][b]')\nnet <- set.arc(net, 'a', 'b')", "depends on set.arc"),
        ("g <- dagitty('u -> a')\nlatents(g) <- setdiff(names(g), names(d))", "depends on setdiff"),
        ("sem('f =~ a; g =~ b', orthogonal = flag)", "depends on flag"),
        ("dagify(b ~ age, exposure = 'agee')", "Did you mean 'age'"),
        ("library(lme4)\nfit <- lm(y ~ x)", "no graph is written out"),
        ("\ng <- dagitty('dag { a -> }')", r"In g \(line 2\): Syntax error"),
        ("dagify(b ~ a, c ~ b", "never closed"),
        ('m <- r"(b ~ a; c ~ b', "never closed"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(GraphError, match=message):
        read_graph(text)


def test_limits():
    doubling = "".join(f"m{i + 1} <- c(m{i}, m{i})\n" for i in range(40))
    for text in ("dagify(" + "(" * 10_000, f"m0 <- 'y ~ x'\n{doubling}sem(m40)"):
        with pytest.raises(LimitError, match="limit"):
            read_graph(text)
