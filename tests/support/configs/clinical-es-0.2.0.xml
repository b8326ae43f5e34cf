<View>
  <Style>
    /* `arcloop reconfigure` writes this tag anew. Put rules of your own in another Style tag. */
    .lsf-htx-richtext{font-size:16px;line-height:4.2}
    .htx-highlight{border-radius:3px;box-shadow:inset 0 0 0 1px #1c64a3}
    .htx-highlight area{display:inline}
    .htx-highlight[class*="htx-highlight-doubt"]{outline:2px dashed #e8590c;outline-offset:1px}
    .htx-highlight:is([data-label$=",Negated"],[data-label*=",Negated,"],[data-label*=":Negated,"]){text-decoration:line-through 2px #c92a2a}
    .htx-highlight:is([data-label$=",Speculated"],[data-label*=",Speculated,"],[data-label*=":Speculated,"]){text-decoration:underline wavy 1.5px #5f3dc4;text-underline-offset:4px}
    .htx-highlight:is([data-label$=",Contraindicated"],[data-label*=",Contraindicated,"],[data-label*=":Contraindicated,"]){text-decoration:line-through 2px #c92a2a}
    .htx-highlight:is([data-label$=",Hypothetical"],[data-label*=",Hypothetical,"],[data-label*=":Hypothetical,"]){text-decoration:underline wavy 1.5px #5f3dc4;text-underline-offset:4px}
    .htx-highlight:is([data-label$=",Family_history_of"],[data-label*=",Family_history_of,"],[data-label*=":Family_history_of,"]){font-style:italic}
    .htx-highlight:is([data-label$=",Future"],[data-label*=",Future,"],[data-label*=":Future,"]){font-style:italic}
    .htx-highlight:is([data-label$=",History_of"],[data-label*=",History_of,"],[data-label*=":History_of,"]){font-style:italic}
    .relations-overlay text{font:10px monospace!important;font-size-adjust:ch-width .6}
    .relations-overlay path{stroke:var(--arc,#495057);stroke-width:1.3px}
    .relations-overlay marker path,.relations-overlay g g rect{fill:var(--arc,#495057)}
    .relations-overlay g:not(:has(text)){--arc:#e00000}
    .relations-overlay g:not(:has(text)) path{stroke-width:3px;stroke-dasharray:5 4}
    .relations-overlay g:has(g rect:is([width^="21"],[width^="22"])){--arc:#862e9c}
    .relations-overlay g:has(g rect:is([width^="27"],[width^="28"])){--arc:#1864ab}
    .relations-overlay g:has(g rect:is([width^="33"],[width^="34"])){--arc:#2b8a3e}
    .relations-overlay g:has(g rect:is([width^="39"],[width^="40"])){--arc:#6c757d}
    .relations-overlay g:has(g rect:is([width^="45"],[width^="46"])){--arc:#ae3ec9}
    .relations-overlay g:has(g rect:is([width^="51"],[width^="52"])){--arc:#a35200}
    .relations-overlay g:has(g rect:is([width^="57"],[width^="58"])){--arc:#0b8793}
    .lsf-labels .lsf-label{height:20px;margin:0 4px 4px 0;padding:0 6px;font-size:12px}
    .lsf-labels .lsf-label__hotkey{margin-left:6px;font-size:11px}
    .details{display:flex;flex-wrap:wrap;align-items:center;gap:0 24px;min-height:34px}
    .details .attribute{display:none;align-items:center;gap:8px}
    .details .attribute:has(.lsf-choices:not(.lsf-choices_hidden)){display:flex}
    .details :is(h4,.lsf-choices,.taxonomy){margin:0!important;font-size:14px}
    .lsf-labels:has(+.details){margin-bottom:0}
    .lsf-tabs-panel:has(#info-history){height:250px!important;flex:none}
    .lsf-tabs-panel:has(#regions-relations){height:calc(100% - 250px)!important}
    .lsf-detailed-region{display:flex;flex-direction:column}
    .lsf-detailed-region__head{order:-2}
    .lsf-detailed-region__content:has(.lsf-detailed-region__meta-text){order:-1}
    .lsf-tree-node-content-wrapper,.lsf-outliner-item__title{min-width:0}
    .lsf-outliner .lsf-tree-iconEle{display:none!important}
    .lsf-tree__node:not(:hover) .lsf-outliner-item__wrapper{width:auto;min-width:0}
    .lsf-outliner-item__title .lsf-labels-list{flex:none;max-width:96px}
  </Style>
  <Relations choice="single">
    <Relation value="has" brat="Experiences"/>
    <Relation value="overlap" brat="Overlap"/>
    <Relation value="site of" brat="Location_of"/>
    <Relation value="before" brat="Before"/>
    <Relation value="after" brat="After"/>
    <Relation value="qual" brat="Has_Quantifier_or_Qualifier"/>
    <Relation value="used for" brat="Used_for"/>
    <Relation value="causes" brat="Causes"/>
    <Relation value="no" brat="Negation"/>
    <Relation value="maybe" brat="Speculation"/>
    <Relation value="lasts" brat="Has_Duration_or_Interval"/>
    <Relation value="value" brat="Has_Result_or_Value"/>
    <Relation value="with" brat="Combined_with"/>
    <Relation value="dose" brat="Has_Dose_or_Strength"/>
    <Relation value="route" brat="Has_Route_or_Mode"/>
    <Relation value="age" brat="Has_Age"/>
    <Relation value="freq" brat="Has_Frequency"/>
    <Relation value="form" brat="Has_Drug_Form"/>
    <Relation value="+part"/>
  </Relations>
  <View style="position:sticky;top:0;z-index:200;background:var(--color-neutral-background)">
    <Labels name="label" toName="text" smartOnly="true" choice="multiple">
      <Label value="PROC" background="#0c8599" hotkey="1" hint="Procedimiento diagnóstico o terapéutico"/>
      <Label value="DISO" background="#e03131" hotkey="2" hint="Enfermedad, signo o síntoma"/>
      <Label value="CHEM" background="#6741d9" hotkey="3" hint="Fármaco o sustancia"/>
      <Label value="LIVB" background="#2f9e44" hotkey="4" hint="Persona, grupo u otro ser vivo"/>
      <Label value="ANAT" background="#c99700" hotkey="5" hint="Parte del cuerpo"/>
      <Label value="PHYS" background="#d9480f" hotkey="6" hint="Función o estado fisiológico"/>
      <Label value="CONC" background="#868e96" hotkey="7" hint="Concepto, escala o medida del estudio"/>
      <Label value="DEVI" background="#5c940d" hotkey="8" hint="Dispositivo"/>
      <Label value="GENE" background="#a61e4d" hotkey="g" hint="Gen"/>
      <Label value="Food" background="#8a5a2b" hotkey="c" hint="Comida o bebida"/>
      <Label value="Observation" background="#d6336c" hotkey="o" hint="Observación o hallazgo"/>
      <Label value="Quantifier_or_Qualifier" background="#1098ad" hotkey="q" hint="Cuantificador o calificador"/>
      <Label value="Result_or_Value" background="#087f5b" hotkey="v" hint="Resultado o valor"/>
      <Label value="Dose" background="#9c36b5" hotkey="d" hint="Dosis o concentración"/>
      <Label value="Route" background="#9c36b5" hotkey="i" hint="Vía de administración"/>
      <Label value="Form" background="#9c36b5" hotkey="f" hint="Forma farmacéutica"/>
      <Label value="Duration" background="#5c7cfa" hotkey="9" hint="Duración o intervalo"/>
      <Label value="Date" background="#5c7cfa" hotkey="a" hint="Fecha o época"/>
      <Label value="Time" background="#5c7cfa" hotkey="t" hint="Hora o momento"/>
      <Label value="Frequency" background="#5c7cfa" hotkey="w" hint="Frecuencia"/>
      <Label value="Age" background="#5c7cfa" hotkey="e" hint="Edad"/>
      <Label value="Neg_cue" background="#495057" hotkey="x" hint="Marca de negación"/>
      <Label value="Spec_cue" background="#495057" hotkey="z" hint="Marca de incertidumbre"/>
      <Label value="FRAGMENT" background="#f08c00" hotkey="0"/>
      <Label value="Negated" attribute="Assertion" background="#868e96" hotkey="n"/>
      <Label value="Speculated" attribute="Assertion" background="#868e96" hotkey="s"/>
      <Label value="Contraindicated" attribute="Assertion" background="#868e96"/>
      <Label value="Hypothetical" attribute="Assertion" background="#868e96"/>
      <Label value="Family_history_of" attribute="Status" background="#868e96"/>
      <Label value="Future" attribute="Status" background="#868e96"/>
      <Label value="History_of" attribute="Status" background="#868e96"/>
    </Labels>
    <View className="details">
      <View className="attribute">
        <Header value="Experiencer" size="6"/>
        <Choices name="Experiencer" toName="text" perRegion="true" showInline="true" choice="single">
          <Choice value="Family_member"/>
          <Choice value="Other"/>
          <Choice value="Patient"/>
        </Choices>
      </View>
      <View className="attribute">
        <Header value="Population_data" size="6"/>
        <Choices name="Population_data" toName="text" perRegion="true" showInline="true" choice="single">
          <Choice value="Age"/>
        </Choices>
      </View>
    </View>
  </View>
  <View style="padding:24px 40px 0">
    <Text name="text" value="$text" showLabels="true" granularity="symbol"/>
  </View>
</View>
